"""The paper's losses, and its ablations."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from psgan_augmentor.painting.generator import Generator
from psgan_augmentor.painting.unet import with_noise

from .batches import Batch
from .discriminators import PersonDiscriminator, Pool, background_discriminator, crop_boxes
from .objective import Losses, Objective
from .presets import Recipe

POOL_SIZE = 50


def _adversarial(kind: str, scores: Tensor, real: bool) -> Tensor:
    scores = scores.float()
    return (scores - float(real)) ** 2 if kind == "least squares" else functional.softplus(-scores if real else scores)


class PaperObjective(Objective):
    def __init__(self, generator: Generator, recipe: Recipe) -> None:
        super().__init__(generator)
        self._recipe, shape = recipe, recipe.generator
        self.judges["background"] = background_discriminator(recipe.judge_channels)
        if recipe.person_loss:
            self.judges["person"] = PersonDiscriminator(recipe.judge_channels, recipe.pyramid)
        self.pool = Pool(max(POOL_SIZE, recipe.batch), shape.height, shape.width)
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.ConvTranspose2d | nn.BatchNorm2d):
                nn.init.normal_(module.weight, float(isinstance(module, nn.BatchNorm2d)), 0.02)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    def judge_losses(self, batch: Batch, fake: Tensor) -> Losses:
        pairs = (_pair(batch, batch.real), self.pool(_pair(batch, fake)))
        losses = {"D_b": (self._background(pairs[0], True) + self._background(pairs[1], False)) / 2}
        if self._recipe.person_loss:
            losses["D_p"] = (self._person(batch, batch.real, True) + self._person(batch, fake, False)) / 2
        return losses

    def artist_losses(self, batch: Batch, fake: Tensor) -> Losses:
        losses = {"G_b": self._background(_pair(batch, fake), True)}
        if self._recipe.person_loss:
            losses["G_p"] = self._person(batch, fake, True)
        return losses | {"L1": self._recipe.l1 * functional.l1_loss(fake, batch.real)}

    def _background(self, pair: Tensor, real: bool) -> Tensor:
        return _adversarial(self._recipe.background_loss, self.judges["background"](pair), real).mean()

    def _person(self, batch: Batch, images: Tensor, real: bool) -> Tensor:
        scores, weights = self.judges["person"](*crop_boxes(images, batch.region))
        return (_adversarial(str(self._recipe.person_loss), scores, real) * weights).sum(1).mean()


def _pair(batch: Batch, images: Tensor) -> Tensor:
    return torch.cat([with_noise(batch.background, batch.region, batch.noise), images], 1)
