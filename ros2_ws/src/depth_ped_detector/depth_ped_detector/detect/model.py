"""The detector's learned numbers, and the file that holds them."""

from __future__ import annotations

import math
import zipfile
import zlib
from dataclasses import dataclass
from importlib import resources
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files import check_version, regular_file, replacing
from .features import COARSE_LENGTH, FINE_LENGTH
from .gate import GATE_UNITS, Gate
from .network import CHANNEL_STEP, Layer, Network
from .svm import VIEWS, Svm
from .windows import CODE_CHANNELS, PATCH

# The version covers the windows and descriptors too: weights mean nothing without them.
FORMAT_VERSION = 1
SHIPPED = Path(str(resources.files("depth_ped_detector.models") / "default.npz"))
MAX_BYTES = 64 * 2**20
EVIDENCE = ("verifier logit", "screen logit", "depth SVM margin", "intensity support", "one")
_NETWORKS = ("screen", "verifier")
_SVM_LENGTHS = {"depth": FINE_LENGTH, "fused": 2 * FINE_LENGTH}


@dataclass(frozen=True, eq=False)
class Model:
    gate: Gate
    depth: Svm
    fused: Svm
    screen: Network
    verifier: Network
    calibration: np.ndarray  # a score's log odds are these weights times the EVIDENCE
    chance_support: float = 0.0  # what an unrelated intensity image rarely adds to the fused margin

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> Model:
        """The model in a file; the shipped one for None or "default"."""
        shipped = path is None or str(path) == "default"
        source = regular_file(SHIPPED if shipped else Path(str(path)).expanduser())
        try:
            with source.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                _check_sizes(zipfile.ZipFile(file))
                return cls._from_arrays(dict(arrays))
        except OSError as error:
            raise InputError(f"cannot open the model {source}: {error.strerror or error}") from error
        except (ValueError, TypeError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{source} is damaged or not a detector model: {error}") from error

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray]) -> Model:
        check_version(int(arrays["version"]), FORMAT_VERSION)

        parts: dict[str, Any] = {name: _read_network(arrays, name) for name in _NETWORKS}
        for name, length in _SVM_LENGTHS.items():
            parts[name] = Svm(
                _numbers(arrays, f"{name}.weights", length, len(VIEWS)), _numbers(arrays, f"{name}.bias", len(VIEWS))
            )
        shapes = {"weights": (COARSE_LENGTH, GATE_UNITS), "bias": (GATE_UNITS,), "output": (GATE_UNITS + 1,)}
        parts["gate"] = Gate(**{name: _numbers(arrays, f"gate.{name}", *shape) for name, shape in shapes.items()})
        parts["chance_support"] = max(_numbers(arrays, "chance_support").item(), 0)
        return cls(**parts, calibration=_numbers(arrays, "calibration", len(EVIDENCE)))

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"version": FORMAT_VERSION, "calibration": self.calibration}
        arrays["chance_support"] = self.chance_support
        arrays["gate.output"] = self.gate.output
        parts: dict[str, Gate | Svm | Layer] = {name: getattr(self, name) for name in ("gate", *_SVM_LENGTHS)}
        for name in _NETWORKS:
            layers = getattr(self, name).layers
            arrays[f"{name}.steps"] = [(layer.stride, layer.padding) for layer in layers]
            parts |= {f"{name}.{index}": layer for index, layer in enumerate(layers)}
        for name, part in parts.items():
            arrays[f"{name}.weights"], arrays[f"{name}.bias"] = part.weights, part.bias
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **arrays)


def _check_sizes(archive: zipfile.ZipFile) -> None:
    """NumPy reserves whatever an array's header claims, before it reads any of it."""
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB")
    for member in archive.infolist():
        with archive.open(member) as file:
            major, _ = np.lib.format.read_magic(file)
            read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
            shape, _, dtype = read_header(file)
        if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
            raise InputError(f"{member.filename} claims a shape of {shape}, which is more than it holds")


def _numbers(arrays: dict[str, np.ndarray], name: str, *shape: int) -> np.ndarray:
    """The kernels don't check bounds, so every shape is checked here."""
    if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
        raise InputError(f"{name} should be finite and of shape {shape}")
    return np.ascontiguousarray(arrays[name], np.float32)


def _read_network(arrays: dict[str, np.ndarray], name: str) -> Network:
    layers, size, channels = [], np.array([len(PATCH.ys), len(PATCH.xs)]), CODE_CHANNELS.shape[1]
    for index, (stride, padding) in enumerate(arrays[f"{name}.steps"].astype(int).tolist()):
        height, width, _, outputs = arrays[f"{name}.{index}.weights"].shape
        size = (size + 2 * padding - (height, width)) // max(stride, 1) + 1
        if min(stride, outputs, *size) < 1 or not 0 <= padding < min(height, width) or outputs % CHANNEL_STEP:
            raise InputError(f"layer {index} of the {name} doesn't fit its input")
        weights = _numbers(arrays, f"{name}.{index}.weights", height, width, channels, outputs)
        layers.append(Layer(weights, _numbers(arrays, f"{name}.{index}.bias", outputs), stride, padding))
        channels = outputs
    if size.max() != 1:
        raise InputError(f"the {name} doesn't fit a patch")
    return Network(tuple(layers))
