"""The paper's generator."""

import torch
from torch import Tensor, nn

from .architecture import Architecture


def with_noise(background: Tensor, region: Tensor, noise: Tensor) -> Tensor:
    return torch.where(region > 0, noise, background)


class UNet(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.guided = shape.guided
        widths = [shape.channels * min(2**level, 8) for level in range(shape.levels)]

        def norm(width: int) -> nn.Module:
            return nn.BatchNorm2d(width, track_running_stats=not shape.one_at_a_time)

        self.down = nn.ModuleList([nn.Conv2d(3 + shape.guided, widths[0], 4, 2, 1, bias=False)])
        self.up = nn.ModuleList([nn.Sequential(nn.ReLU(), nn.ConvTranspose2d(2 * widths[0], 3, 4, 2, 1), nn.Tanh())])
        for level in range(1, shape.levels):
            outer, inner, from_bottom = widths[level - 1], widths[level], shape.levels - 1 - level
            # The innermost level is one pixel, which batch norm would wipe out.
            down = [nn.LeakyReLU(0.2), nn.Conv2d(outer, inner, 4, 2, 1, bias=False)]
            self.down.append(nn.Sequential(*down, *([norm(inner)] if from_bottom else [])))
            up = [nn.ReLU(), nn.ConvTranspose2d(inner * (2 if from_bottom else 1), outer, 4, 2, 1, bias=False)]
            dropout = [nn.Dropout(0.5)] if from_bottom and outer == widths[-1] else []  # three in the paper's
            self.up.append(nn.Sequential(*up, norm(outer), *dropout))

    def forward(self, background: Tensor, region: Tensor, noise: Tensor, style: Tensor) -> Tensor:
        features, skips = with_noise(background, region, noise), []
        if self.guided:
            features = torch.cat([features, region], 1)
        for block in self.down:
            skips.append(features := block(features))
        features = self.up[-1](skips.pop())
        for block in reversed(self.up[:-1]):
            features = block(torch.cat([skips.pop(), features], 1))
        return features
