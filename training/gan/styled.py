"""The styled generator's losses.

Half of each batch repaints its real person from an encoded style, which teaches anatomy quickly. The other half
paints a random style, as in use, and has only the critics to please.
"""

import torch
from torch import Tensor
from torch.nn import functional

from psgan_augmentor.painting.generator import Generator

from .batches import Batch
from .critics import Critic, Features, StyleEncoder
from .objective import Losses, Objective, compose
from .presets import Recipe

PERCEPTUAL = 4.0
_STYLE_NOISE = 0.4  # fills the gaps between the real people's codes


class StyledObjective(Objective):
    def __init__(self, generator: Generator, recipe: Recipe) -> None:
        super().__init__(generator)
        self._recipe, self._half, width = recipe, recipe.batch // 2, recipe.judge_channels
        self.artists["encoder"] = StyleEncoder(recipe.generator)
        self.judges["pixels"] = Critic([4, 2 * width, 4 * width], [6 * width, 8 * width, 8 * width])
        self.features = Features(recipe.features) if recipe.features else None
        for stage, inputs in enumerate(self.features.widths if self.features else []):
            self.judges[f"stage{stage}"] = Critic([inputs, 4 * width][: 2 - (stage == 2)], [6 * width])

    def paint(self, batch: Batch) -> Tensor:
        encoded = self.artists["encoder"](batch.in_own_light(batch.real) * batch.region)
        encoded = encoded * (1 - _STYLE_NOISE**2) ** 0.5 + batch.style * _STYLE_NOISE
        return compose(self.artists["generator"], batch, torch.cat([encoded[: self._half], batch.style[self._half :]]))

    def judge_losses(self, batch: Batch, fake: Tensor) -> Losses:
        verdicts = self._verdicts(torch.cat([batch.real, fake]), batch.region.repeat(2, 1, 1, 1))
        return {
            f"D_{name}": torch.stack([_hinge(*scores.chunk(2)) for scores in found]).mean()
            for name, found in verdicts.items()
        }

    def artist_losses(self, batch: Batch, fake: Tensor) -> Losses:
        half, verdicts = self._half, self._verdicts(fake, batch.region)
        losses = {f"G_{name}": -torch.stack([s.mean() for s in found]).mean() for name, found in verdicts.items()}
        losses["L1"] = self._recipe.l1 * (fake - batch.real)[:half].abs().mean() / batch.region[:half].mean()
        if self.features:
            pairs = zip(self.features(fake[:half]), self.features(batch.real[:half]), strict=True)
            losses["perceptual"] = PERCEPTUAL * torch.stack([(a - b).abs().mean() / b.mean() for a, b in pairs]).mean()
        # Without this, it would ignore the style and paint whoever had that silhouette.
        encoder = self.artists["encoder"]
        frozen = {name: value.detach() for name, value in encoder.named_parameters()}
        read_back = torch.func.functional_call(encoder, frozen, (batch.in_own_light(fake) * batch.region)[half:])
        return losses | {"style": functional.mse_loss(read_back, batch.style[half:])}

    def _verdicts(self, images: Tensor, region: Tensor) -> dict[str, list[Tensor]]:
        if self._recipe.augment:
            images = _disturb(images)
        pixels = torch.cat([images, region], 1).contiguous(memory_format=torch.channels_last)
        verdicts = {"pixels": self.judges["pixels"](pixels)}
        if self.features:
            maps = enumerate(self.features(images))
            verdicts["features"] = [scores for stage, values in maps for scores in self.judges[f"stage{stage}"](values)]
        return verdicts


def _hinge(real: Tensor, fake: Tensor) -> Tensor:
    return functional.relu(1 - real).mean() + functional.relu(1 + fake).mean()


def _disturb(images: Tensor) -> Tensor:
    """Changes colours and blanks a random block, so that the critics can't learn the people by heart."""
    count, _, height, width = images.shape
    light, colour, contrast, y, x = torch.rand(5, count, 1, 1, 1, device=images.device)
    grey = images.mean(1, keepdim=True)
    images = (grey + (images - grey) * (0.5 + colour)) * (0.7 + 0.6 * contrast) + 0.4 * (light - 0.5)
    rows = (torch.arange(height, device=images.device)[:, None] / height - y).abs() < 0.14
    columns = (torch.arange(width, device=images.device) / width - x).abs() < 0.22
    return images * ~(rows & columns)
