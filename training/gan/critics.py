"""The networks that only the styled generator's training needs."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from psgan_augmentor.painting.architecture import Architecture
from psgan_augmentor.pretrained import load_pretrained

_STAGES = 3


def _halvings(widths: list[int]) -> list[nn.Module]:
    pairs = pairwise(widths)
    return [m for a, b in pairs for m in (spectral_norm(nn.Conv2d(a, b, 4, 2, 1)), nn.LeakyReLU(0.2, inplace=True))]


class Critic(nn.Module):
    """Scores an image or a feature map twice: patch by patch, and as a whole body."""

    def __init__(self, local: list[int], overall: list[int]) -> None:
        super().__init__()
        self.local, self.overall = nn.Sequential(*_halvings(local)), nn.Sequential(*_halvings([local[-1], *overall]))
        self.scores = nn.ModuleList(
            spectral_norm(nn.Conv2d(width, 1, 3, padding=1)) for width in (local[-1], overall[-1])
        )

    def forward(self, features: Tensor) -> list[Tensor]:
        local = self.local(features)
        return [self.scores[0](local).float(), self.scores[1](self.overall(local)).float()]


class StyleEncoder(nn.Module):
    """Reads a real person's looks into a code, which is spread like the random ones that replace it."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        widths = [3, *(shape.channels * min(2**level, 4) for level in range(shape.levels - 1))]
        layers = [
            layer
            for a, b in pairwise(widths)
            for layer in (nn.Conv2d(a, b, 4, 2, 1), nn.BatchNorm2d(b, track_running_stats=False), nn.LeakyReLU(0.2))
        ]
        cells = (shape.height >> shape.levels) * (shape.width >> shape.levels)
        code = [nn.Flatten(), nn.Linear(widths[-1] * cells, shape.styles)]
        spread = nn.BatchNorm1d(shape.styles, affine=False, track_running_stats=False)
        self.layers = nn.Sequential(nn.AvgPool2d(2), *layers, *code, spread)

    def forward(self, people: Tensor) -> Tensor:
        return self.layers(people).float()


class Features(nn.Module):
    """The first stages of a frozen, pretrained ResNet."""

    def __init__(self, name: str) -> None:
        super().__init__()
        network = load_pretrained("ResNetModel", name).requires_grad_(False)
        self.stem, self.stages = network.embedder, network.encoder.stages[:_STAGES]
        self.widths = list(network.config.hidden_sizes[:_STAGES])

    def forward(self, images: Tensor) -> list[Tensor]:
        # Near enough to ImageNet's RGB mean of 0.45 and spread of 0.226.
        maps = [self.stem((images.flip(1) * 2.2 + 0.22).contiguous(memory_format=torch.channels_last))]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]
