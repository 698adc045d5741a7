"""Runs a generator on people of any size, anywhere in a frame."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Protocol

import cv2
import numpy as np
import torch

from .architecture import WIDEST
from .cutouts import Cutout, Window, resized, surroundings
from .generator import Generator

_STYLE_SPREAD = 0.75  # the rim of the style space is garish


def cpu_has_bfloat16() -> bool:
    """It is only faster on processors that have instructions for it."""
    return bool(torch.cpu._is_avx512_bf16_supported())


class Paints(Protocol):
    def paint(self, image: np.ndarray, people: Sequence[Cutout], rng: np.random.Generator) -> list[Cutout]: ...


class Painter:
    def __init__(self, model: str | PathLike[str] | Generator = "default") -> None:
        generator = copy.deepcopy(model) if isinstance(model, Generator) else Generator.load(model)
        self._precision = torch.bfloat16 if cpu_has_bfloat16() else torch.float32
        self.generator = generator.to("cpu", self._precision, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.shape = self.generator.shape

    def paint(self, image: np.ndarray, people: Sequence[Cutout], rng: np.random.Generator) -> list[Cutout]:
        """Colours for silhouettes in an 8-bit BGR or grey image. An unguided generator fills their whole boxes."""
        if not people:
            return []
        if not self.shape.guided:
            people = [replace(person, alpha=np.ones_like(person.alpha)) for person in people]
        backgrounds, regions, windows = zip(*(self._patch(image, person) for person in people), strict=True)
        inputs = [
            torch.from_numpy(np.stack(backgrounds)).permute(0, 3, 1, 2) / 127.5 - 1,
            torch.from_numpy(np.stack(regions))[:, None],
            torch.from_numpy(rng.integers(-1, 2, (len(people), 1, *regions[0].shape), np.int8)).float(),
            torch.from_numpy(rng.standard_normal((len(people), self.shape.styles), np.float32)) * _STYLE_SPREAD,
        ]
        step = 1 if self.shape.one_at_a_time else len(people)
        with torch.inference_mode():
            batches = zip(*(tensor.to(self._precision).split(step) for tensor in inputs), strict=True)
            painted = torch.cat([self.generator(*batch) for batch in batches])
            patches = (painted.float() * 127.5 + 128).byte().permute(0, 2, 3, 1).contiguous().numpy()
        return [
            replace(person, colours=resized(patch[window], *person.box[2:]))
            for person, patch, window in zip(people, patches, windows, strict=True)
        ]

    def _patch(self, image: np.ndarray, person: Cutout) -> tuple[np.ndarray, np.ndarray, Window]:
        """The person's surroundings and region at the trained scale, and their box in that patch."""
        shape, (height, width) = self.shape, person.alpha.shape
        zoom = min(min(max(height, shape.shortest), shape.tallest) / height, WIDEST * shape.width / width)
        height, width = max(round(height * zoom), 1), max(round(width * zoom), 1)
        top, left = (shape.height - height) // 2, (shape.width - width) // 2
        window = (slice(top, top + height), slice(left, left + width))
        region = np.zeros((shape.height, shape.width), np.float32)
        region[window] = resized(person.alpha, width, height)
        background = surroundings(image, person.box, zoom, shape.width, shape.height)
        return cv2.cvtColor(background, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else background, region, window
