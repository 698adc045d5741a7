"""Pieces of a picture that know where they belong."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

Window = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Cutout:
    """A person's box, which may reach beyond the frame."""

    left: int
    top: int
    alpha: np.ndarray  # float32: how much of each pixel the person covers
    colours: np.ndarray | None = None  # 8-bit BGR, once painted

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.alpha.shape[1], self.alpha.shape[0]

    def overlap(self, shape: tuple[int, ...]) -> tuple[Window, Window]:
        """The part that lies inside a frame: in the frame's pixels, and in its own."""
        outer, inner = [], []
        for start, size, limit in zip((self.top, self.left), self.alpha.shape, shape, strict=False):
            first, end = min(max(start, 0), limit), min(max(start + size, 0), limit)
            outer.append(slice(first, end))
            inner.append(slice(max(first - start, 0), max(end - start, 0)))
        return (outer[0], outer[1]), (inner[0], inner[1])

    def blend_into(self, image: np.ndarray, visible: np.ndarray | None = None, white: float = 255) -> None:
        """Changes a BGR or grey `image`, only where the frame-sized mask `visible` allows."""
        assert self.colours is not None
        outer, inner = self.overlap(image.shape)
        alpha = self.alpha[inner] if visible is None else self.alpha[inner] * visible[outer]
        if image.ndim == 2:
            colours = cv2.cvtColor(self.colours, cv2.COLOR_BGR2GRAY)[inner]
        else:
            colours, alpha = self.colours[inner], alpha[..., None]
        image[outer] = np.rint(image[outer] + alpha * (colours * np.float32(white / 255) - image[outer]))


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    method = cv2.INTER_AREA if height < len(image) else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (width, height), interpolation=method))


def surroundings(image: np.ndarray, box: tuple[float, ...], zoom: float, width: int, height: int) -> np.ndarray:
    """A `width` x `height` view, centred on a box. The image's edge repeats outwards."""
    x, y = box[0] + (box[2] - 1) / 2, box[1] + (box[3] - 1) / 2
    if zoom < 0.7:  # a warp skips pixels where a resize averages them
        left, top = (round(middle - (side / zoom - 1) / 2) for middle, side in ((x, width), (y, height)))
        right, bottom = left + round(width / zoom), top + round(height / zoom)
        inside = image[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
        if inside.size:
            margins = (max(value, 0) for value in (-top, bottom - len(image), -left, right - image.shape[1]))
            return resized(cv2.copyMakeBorder(inside, *margins, cv2.BORDER_REPLICATE), width, height)
    offsets = np.array([(width - 1) / 2 - zoom * x, (height - 1) / 2 - zoom * y])
    warp = np.column_stack([zoom * np.eye(2), np.floor(offsets) if zoom == 1 else offsets])
    return np.asarray(cv2.warpAffine(image, warp, (width, height), borderMode=cv2.BORDER_REPLICATE))
