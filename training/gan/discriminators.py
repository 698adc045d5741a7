"""The paper's two discriminators."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

PYRAMID = (1, 2, 4)
_KERNEL = 4


def _convolutions(inputs: int, channels: int, strides: tuple[int, ...]) -> list[nn.Conv2d]:
    widths = pairwise((inputs, channels, 2 * channels, 4 * channels, 8 * channels, 1))
    return [nn.Conv2d(a, b, _KERNEL, stride, 1) for (a, b), stride in zip(widths, strides, strict=True)]


def background_discriminator(channels: int) -> nn.Sequential:
    """D_b, the 70 x 70 PatchGAN: it sees the noisy patch stacked with a real or a painted one."""
    first, *middle, last = _convolutions(6, channels, (2, 2, 2, 1, 1))
    layers = [layer for c in middle for layer in (c, nn.BatchNorm2d(c.out_channels), nn.LeakyReLU(0.2))]
    return nn.Sequential(first, nn.LeakyReLU(0.2), *layers, last)


class _InsideNorm(nn.BatchNorm2d):
    """Batch norm over the crops' own pixels, not the padding between them."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, track_running_stats=False)

    def forward(self, features: Tensor, inside: Tensor) -> Tensor:  # type: ignore[override]
        # Padding that holds the crops' mean leaves the mean as it is, and dilutes the variance by a known share.
        pixels = inside[:, 0].sum(dtype=torch.float32)
        mean = (features * inside).sum((0, 2, 3), keepdim=True, dtype=torch.float32) / pixels
        filled = mean.to(features.dtype).lerp(features, inside)
        weight = self.weight * (pixels / inside[:, 0].numel()).sqrt()
        return functional.batch_norm(filled, None, None, weight, self.bias, training=True, eps=1e-8)


class PersonDiscriminator(nn.Module):
    """D_p. Crops of any sizes share a batch: each lies at the top left of a canvas, and is never resized."""

    def __init__(self, channels: int, pyramid: bool = True) -> None:
        super().__init__()
        convolutions = _convolutions(3, channels, (2, 1, 1, 1, 1))
        self.convolutions, self.pyramid = nn.ModuleList(convolutions), pyramid
        self.norms = nn.ModuleList(_InsideNorm(layer.out_channels) for layer in convolutions[1:-1])

    def forward(self, canvases: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """Scores (N, K) for crops of `sizes` (N, 2), and each score's weight. With the pyramid, K is 21."""
        # Each layer trims a crop, so one that is too small counts as padded to the least that leaves a pixel.
        least = 2 * len(self.convolutions)
        canvases = functional.pad(
            canvases, (0, max(least - canvases.shape[3], 0), 0, max(least - canvases.shape[2], 0))
        )
        features, sizes = canvases * _inside(canvases, sizes), sizes.clamp(min=least)
        for index, convolution in enumerate(self.convolutions):
            features, sizes = convolution(features), (sizes + 2 - _KERNEL) // (1 if index else 2) + 1
            inside = torch.empty_like(features).copy_(_inside(features, sizes))
            if 0 < index <= len(self.norms):
                features = self.norms[index - 1](features, inside)
            if index <= len(self.norms):
                features = functional.leaky_relu(features, 0.2) * inside
        if not self.pyramid:
            return features.flatten(1), inside.flatten(1) / inside.sum((2, 3), dtype=torch.float32)
        scores = torch.cat([_pool(features[:, 0], sizes, bins) for bins in PYRAMID], 1)
        return scores, torch.full_like(scores, 1 / scores.shape[1], dtype=torch.float32)


def _inside(features: Tensor, sizes: Tensor) -> Tensor:
    rows, columns = (torch.arange(features.shape[2 + i], device=sizes.device) < sizes[:, i, None] for i in (0, 1))
    return rows[:, None, :, None] & columns[:, None, None, :]


def _pool(scores: Tensor, sizes: Tensor, bins: int) -> Tensor:
    """The maxima of `bins` x `bins` parts of each crop, as adaptive max pooling splits it."""
    index = torch.arange(bins, device=sizes.device)[:, None]
    for axis in (0, 1):
        size, at = sizes[:, axis, None, None], torch.arange(scores.shape[1], device=sizes.device)
        in_bin = (at >= index * size // bins) & (at * bins < (index + 1) * size)
        scores = scores[:, None].masked_fill(~in_bin[..., None], -torch.inf).amax(2).transpose(1, 2)
    return scores.flatten(1)


def crop_boxes(images: Tensor, region: Tensor) -> tuple[Tensor, Tensor]:
    """Each region's box, moved to the top left of a canvas that just fits them all, and its size."""
    filled = region[:, 0] > 0.5
    spans = [filled.any(2).byte(), filled.any(1).byte()]
    starts = [span.argmax(1) for span in spans]
    sizes = torch.stack([s.shape[1] - s.flip(1).argmax(1) - start for s, start in zip(spans, starts, strict=True)], 1)
    for axis, (start, side) in enumerate(zip(starts, sizes.amax(0).tolist(), strict=True)):
        source = (start[:, None] + torch.arange(side, device=images.device)).clamp(max=images.shape[2 + axis] - 1)
        images = images.take_along_dim(source[:, None, None] if axis else source[:, None, :, None], 2 + axis)
    return images.contiguous(memory_format=torch.channels_last), sizes


class Pool(nn.Module):
    """Shows D_b an earlier fake half of the time, so that it doesn't forget old mistakes."""

    images: Tensor
    seen: Tensor

    def __init__(self, size: int, height: int, width: int) -> None:
        super().__init__()
        self.register_buffer("images", torch.zeros(size, 6, height, width))
        self.register_buffer("seen", torch.zeros((), dtype=torch.long))

    def forward(self, fakes: Tensor) -> Tensor:
        size, order = len(self.images), torch.arange(len(fakes), device=fakes.device)
        slots = (torch.where(self.seen < size, self.seen, torch.randint_like(self.seen, size)) + order) % size
        filling = (self.seen + order < size)[:, None, None, None]
        swap, old = ~filling & (torch.rand(filling.shape, device=fakes.device) < 0.5), self.images[slots]
        self.images[slots] = torch.where(filling | swap, fakes, old)
        self.seen += len(fakes)
        return torch.where(swap, old, fakes)
