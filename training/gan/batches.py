"""Random batches, made on the training device."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from .patches import PHOTO, PLATE, REGION, Patches
from .presets import Recipe


@dataclass(frozen=True, eq=False)
class Batch:
    """Images are from -1 to 1."""

    real: Tensor
    background: Tensor
    region: Tensor
    noise: Tensor
    style: Tensor
    gain: Tensor  # the change of light that `real` and `background` have had
    lift: Tensor

    def in_own_light(self, images: Tensor) -> Tensor:
        """Undoes the change of light."""
        return (images + 1 - self.lift) / self.gain - 1


class Batches:
    def __init__(self, patches: Patches, recipe: Recipe, device: torch.device) -> None:
        self._recipe, self._device = recipe, device
        self._pixels = torch.from_numpy(patches.pixels).to(device)
        self._shares = torch.from_numpy(patches.weights.cumsum() / patches.weights.sum()).to(device)

    def _between(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(self._recipe.batch, *shape, device=self._device).uniform_(low, high)

    def draw(self) -> Batch:
        recipe, shape = self._recipe, self._recipe.generator
        rows = torch.searchsorted(self._shares, self._between(0, 1).double()).clamp(max=len(self._pixels) - 1)
        stored = self._pixels[rows].permute(0, 3, 1, 2) / 255
        patch = functional.grid_sample(stored, self._grid(*stored.shape[2:]), "bilinear", "border", False)
        photo, plate, region = patch[:, PHOTO], patch[:, PLATE], patch[:, REGION]
        if not shape.guided:
            region = region.round()
        gain, lift = self._between(1, 1, 3, 1, 1), self._between(0, 0, 1, 1, 1)
        if recipe.augment:
            gain = (1.1 - 0.75 * self._between(0, 1, 1, 1, 1) ** 3) * self._between(0.94, 1.06, 3, 1, 1)
            lift = 0.3 * self._between(0, 1, 1, 1, 1) ** 5
        real, background = ((2 * image * gain + lift).clamp(max=2) - 1 for image in (plate.lerp(photo, region), plate))
        noise = torch.randint_like(region, -1, 2)
        style = torch.randn(recipe.batch, shape.styles, device=self._device)
        return Batch(real, background, region, noise, style, gain, lift)

    def _grid(self, stored_height: int, stored_width: int) -> Tensor:
        """Where each pixel comes from: a mirrored and shifted window, warped too if the recipe augments."""
        height, width = self._recipe.generator.height, self._recipe.generator.width
        y = torch.arange(height, device=self._device)[:, None] - (height - 1) / 2
        x = (torch.arange(width, device=self._device) - (width - 1) / 2) * self._between(-1, 1, 1, 1).sign()
        if self._recipe.augment:
            waves = functional.interpolate(self._between(-1, 1, 2, 6, 3), (height, width), mode="bicubic")
            zoom, turn = self._between(0.97, 1.08, 1, 1), self._between(-1, 1, 1, 1) ** 3 * 0.14
            x, y = (x * self._between(0.78, 1.1, 1, 1) + turn * y) * zoom, (y - turn * x) * zoom
            x, y = x + waves[:, 0] * (0.014 * height), y + waves[:, 1] * (0.014 * height)
        reach = 0.015 if self._recipe.augment else 0.05
        x, y = ((axis + self._between(-reach * height, reach * height, 1, 1).round()) for axis in (x, y))
        return torch.stack(torch.broadcast_tensors(2 * x / stored_width, 2 * y / stored_height), -1)
