"""Boxes in torch, as left, top, right and bottom."""

from torch import Tensor


def overlap(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union, row by row."""
    shared = (a[..., 2:].minimum(b[..., 2:]) - a[..., :2].maximum(b[..., :2])).clamp(min=0)
    sizes = (shared, *((box[..., 2:] - box[..., :2]).clamp(min=0) for box in (a, b)))
    both, first, second = (size[..., 0] * size[..., 1] for size in sizes)
    return both / (first + second - both + 1e-3)
