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
from ..settings import SHIPPED_MODELS
from .features import COARSE_LENGTH, FINE_LENGTH
from .gate import UNIT_STEP, Gate
from .network import CHANNEL_STEP, Layer, Network
from .svm import VIEWS, Svm
from .windows import CLOSE_UP, CODE_CHANNELS, FARTHER_MM, PATCH

# The version covers the windows and descriptors too: weights mean nothing without them.
FORMAT_VERSION = 2
SHIPPED = {name: Path(str(resources.files("depth_ped_detector.models") / f"{name}.npz")) for name in SHIPPED_MODELS}
MAX_BYTES = 64 * 2**20
EVIDENCE = (
    "refiner logit",
    "verifier logit",
    "screen logit",
    "depth SVM margin",
    "intensity support",
    "intensity support times the share of holes",
    "one",
)
UNCALIBRATED = np.array([1, 0, 0, 0, 0, 0, 0], np.float32)  # a score then follows the last network
_PATCHES = {"screen": PATCH, "verifier": PATCH, "refiner": CLOSE_UP}
_SVM_LENGTHS = {"depth": FINE_LENGTH, "fused": 2 * FINE_LENGTH}
_VECTORS = {"calibration": len(EVIDENCE), "chance_support": len(VIEWS)}


@dataclass(frozen=True, eq=False)
class Model:
    gate: Gate
    screen: Network
    verifier: Network
    refiner: Network | None
    depth: Svm
    fused: Svm
    calibration: np.ndarray  # a score's log odds are these weights times the EVIDENCE
    chance_support: np.ndarray  # for each view: what an unrelated intensity image rarely adds to the fused margin

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> Model:
        """The model in a file; a shipped one for its name, and the default for None."""
        name = "default" if path is None else str(path)
        source = regular_file(SHIPPED.get(name) or Path(name).expanduser())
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
        if int(arrays["version"]) == 1:
            arrays = _from_version_1(arrays)
        check_version(int(arrays["version"]), FORMAT_VERSION)

        parts: dict[str, Any] = {name: _numbers(arrays, name, length) for name, length in _VECTORS.items()}
        # A black image adds nothing to a margin, and must not pass for support.
        parts["chance_support"] = parts["chance_support"].clip(0)
        for name in _PATCHES:
            is_absent = name == "refiner" and "refiner.steps" not in arrays
            parts[name] = None if is_absent else _read_network(arrays, name)
        for name, length in _SVM_LENGTHS.items():
            parts[name] = Svm(
                _numbers(arrays, f"{name}.weights", length, len(VIEWS)), _numbers(arrays, f"{name}.bias", len(VIEWS))
            )
        return cls(_read_gate(arrays), **parts)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"version": FORMAT_VERSION} | {name: getattr(self, name) for name in _VECTORS}
        arrays["gate.output"], arrays["gate.hole_mm"] = self.gate.output, self.gate.hole_mm
        parts: dict[str, Gate | Svm | Layer] = {name: getattr(self, name) for name in ("gate", *_SVM_LENGTHS)}
        for name in _PATCHES:
            if network := getattr(self, name):
                arrays[f"{name}.steps"] = [(layer.stride, layer.padding) for layer in network.layers]
                parts |= {f"{name}.{index}": layer for index, layer in enumerate(network.layers)}
        for name, part in parts.items():
            arrays[f"{name}.weights"], arrays[f"{name}.bias"] = part.weights, part.bias
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **arrays)


def _from_version_1(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """It has no refiner, takes holes for far away, and has one chance level for all views."""
    verifier, screen, depth_svm, intensity, constant = _numbers(arrays, "calibration", 5)
    return arrays | {
        "version": np.array(2),
        "gate.hole_mm": np.array(FARTHER_MM),
        "calibration": np.array([0, verifier, screen, depth_svm, intensity, 0, constant]),
        "chance_support": np.full(len(VIEWS), _numbers(arrays, "chance_support").item()),
    }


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


def _read_gate(arrays: dict[str, np.ndarray]) -> Gate:
    units = arrays["gate.bias"].size
    if not units or units % UNIT_STEP:
        raise InputError(f"the gate's {units} units are no multiple of {UNIT_STEP}")
    return Gate(
        _numbers(arrays, "gate.weights", COARSE_LENGTH, units),
        _numbers(arrays, "gate.bias", units),
        _numbers(arrays, "gate.output", units + 1),
        _numbers(arrays, "gate.hole_mm").item(),
    )


def _read_network(arrays: dict[str, np.ndarray], name: str) -> Network:
    patch = _PATCHES[name]
    layers, size, channels = [], np.array([len(patch.ys), len(patch.xs)]), CODE_CHANNELS.shape[1]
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
