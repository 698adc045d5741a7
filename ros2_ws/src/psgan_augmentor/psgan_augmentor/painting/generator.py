"""A generator with its architecture, and the file that holds both."""

from __future__ import annotations

import hashlib
from dataclasses import asdict
from importlib import resources
from os import PathLike
from pathlib import Path

import torch
from torch import Tensor, nn

from depth_ped_detector.errors import InputError
from depth_ped_detector.files import regular_file

from .architecture import Architecture
from .styled import StyledNet
from .tensor_files import DAMAGE, read_tensors, write_tensors
from .unet import UNet

FORMAT_VERSION = 1
FILE_NAME = "generator.safetensors"
_KEY = "psgan_generator"


def model_file(model: str | PathLike[str]) -> Path:
    """The file for "default", a file, or a folder that `ped-train gan` wrote."""
    if str(model) == "default":
        return Path(str(resources.files("psgan_augmentor.models") / "default.safetensors"))
    path = Path(model).expanduser()
    return path / FILE_NAME if path.is_dir() else path


def model_digest(model: str | PathLike[str]) -> str:
    return hashlib.sha256(regular_file(model_file(model)).read_bytes()).hexdigest()


class Generator(nn.Module):
    """Images are BGR from -1 to 1. `region` is 1 where the person goes; `noise` is -1, 0 or 1 for each pixel."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        self.network = UNet(shape) if shape.kind == "unet" else StyledNet(shape)

    def forward(self, background: Tensor, region: Tensor, noise: Tensor, style: Tensor) -> Tensor:
        return self.network(background, region, noise, style)

    def save(self, path: Path) -> None:
        # Half precision halves the file. Batch norm's variances can outgrow it, and vectors cost nothing.
        tensors = {name: value.half() if value.ndim > 1 else value for name, value in self.state_dict().items()}
        write_tensors(path, _KEY, FORMAT_VERSION, {"architecture": asdict(self.shape)}, tensors)

    @classmethod
    def load(cls, model: str | PathLike[str] = "default") -> Generator:
        path = model_file(model)
        if not path.exists():
            raise InputError(f"the generator {path} does not exist")
        try:
            header, tensors = read_tensors(path, _KEY, FORMAT_VERSION)
            if not all(value.isfinite().all() for value in tensors.values()):
                raise InputError("some of its weights are not finite")
            with torch.device("meta"):  # so that a wrong header costs no memory
                generator = cls(Architecture(**header["architecture"]))
            generator.load_state_dict(tensors, assign=True)
        except DAMAGE as error:
            raise InputError(f"{path} is damaged or not a generator: {str(error)[:200]}") from error
        return generator.float().eval().requires_grad_(False)
