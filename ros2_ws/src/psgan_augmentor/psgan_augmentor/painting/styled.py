"""The shipped generator's network: a U-Net on the silhouette, steered by a style code and the scene's light."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .architecture import Architecture

_LIGHT_VALUES, _STEERING = 12, 192


def light_of(background: Tensor) -> Tensor:
    """Each colour's mean, spread and extremes. Given the whole picture, a network learns who stood in it."""
    blocks = functional.avg_pool2d(background, 8).flatten(2)
    return torch.cat([blocks.mean(2), blocks.std(2), blocks.amax(2), blocks.amin(2)], 1)


class _SteeredConvolution(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.norm, self.steer = nn.BatchNorm2d(inputs, affine=False), nn.Linear(_STEERING, 2 * inputs)
        self.convolution = nn.Conv2d(inputs, outputs, 3, padding=1)

    def forward(self, features: Tensor, steering: Tensor) -> Tensor:
        gain, shift = self.steer(steering)[..., None, None].chunk(2, 1)
        return self.convolution(functional.leaky_relu_((self.norm(features) * (1 + gain)).add_(shift), 0.2))


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _SteeredConvolution(width, width), _SteeredConvolution(width, width)

    def forward(self, features: Tensor, steering: Tensor) -> Tensor:
        return self.second(self.first(features, steering), steering).add_(features)


class StyledNet(nn.Module):
    """It works at half the patch's size, four pixels to a cell, which is what makes it fast."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        widths = [shape.channels * min(2**level, 8) for level in range(shape.levels)]
        outline = [8, *(width // 2 for width in widths)]
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(a, b, 3, 2 if level else 1, 1), nn.BatchNorm2d(b), nn.LeakyReLU(0.2, inplace=True))
            for level, (a, b) in enumerate(pairwise(outline))
        )
        self.skips = nn.ModuleList(nn.Conv2d(width // 2, width, 1) for width in widths)
        self.narrow = nn.ModuleList(nn.Conv2d(inner, outer, 1) for outer, inner in pairwise(widths))
        self.blocks = nn.ModuleList(_Block(width) for width in widths)
        self.steer = nn.Sequential(
            nn.Linear(shape.styles + _LIGHT_VALUES, _STEERING),
            nn.LeakyReLU(0.2),
            nn.Linear(_STEERING, _STEERING),
            nn.LeakyReLU(0.2),
        )
        self._seed_shape = (widths[-1], shape.height >> shape.levels, shape.width >> shape.levels)
        self.seed = nn.Linear(shape.styles, torch.Size(self._seed_shape).numel())
        self.colours = _SteeredConvolution(widths[0], 12)

    def forward(self, background: Tensor, region: Tensor, noise: Tensor, style: Tensor) -> Tensor:
        steering = self.steer(torch.cat([style, 2 * light_of(background)], 1))
        outline = functional.pixel_unshuffle(torch.cat([2 * region - 1, 0.2 * noise * region], 1), 2)
        outline, skips = outline.contiguous(memory_format=torch.channels_last), []
        for down, skip in zip(self.down, self.skips, strict=True):
            skips.append(skip(outline := down(outline)))
        features = self.blocks[-1](skips.pop() + self.seed(style).unflatten(1, self._seed_shape), steering)
        for level in reversed(range(len(skips))):
            features = functional.interpolate(self.narrow[level](features), scale_factor=2.0, mode="bilinear").to(
                features.dtype
            )
            features = self.blocks[level](features.add_(skips[level]), steering)
        return functional.pixel_shuffle(self.colours(features, steering), 2).tanh()
