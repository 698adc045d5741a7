"""Takes readings out of a finished frame, recorded or simulated, as dark cloth, reflectors and weak light do."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from psgan_augmentor.masks import decode
from psgan_augmentor.render.sensors import smooth_noise

# From and to which share of a body's height.
GARMENTS: dict[str, tuple[tuple[float, float], ...]] = {
    "jacket": ((0.14, 0.55),),
    "head": ((0, 0.16),),
    "trousers": ((0.5, 1),),
    "stripes": ((0.24, 0.29), (0.36, 0.41), (0.78, 0.82)),
    "whole body": ((0, 1),),
}
_OUTFITS = (
    *((name,) for name in GARMENTS),
    *(("jacket",), ("whole body",), ("whole body",), ("jacket", "head"), ("jacket", "trousers")),
)
_BODY_BAND_MM = 400
_RING = np.ones((7, 7), np.uint8)


def specks(depth: np.ndarray, focal: float, share: float, rng: Generator) -> np.ndarray:
    """A mask of this share of the pixels, in grains of up to a degree."""
    return _noise_mask(depth.shape, max(focal * rng.uniform(0, 0.13) ** 2, 1), share, rng)


def blotches(depth: np.ndarray, focal: float, share: float, rng: Generator) -> np.ndarray:
    return _noise_mask(depth.shape, focal * rng.uniform(0.02, 0.07), share, rng)


def _noise_mask(shape: tuple[int, ...], grain: float, share: float, rng: Generator) -> np.ndarray:
    noise = smooth_noise(shape, grain, rng)
    return np.asarray(noise < np.quantile(noise[::3, ::3], share))


def distance_of(label: dict[str, Any], depth: np.ndarray) -> float:
    """A labelled body's depth in metres, from the middle of its box where the label has none. 0 if unknown."""
    if label.get("distance_m"):
        return float(label["distance_m"])
    corner, sides = np.reshape(label["bbox"], (2, 2))
    left, top, right, bottom = np.concatenate([corner + sides / 4, corner + 3 * sides / 4 + 1]).clip(0).astype(int)
    middle = depth[top:bottom, left:right]
    return float(np.percentile(middle[middle > 0], 35)) / 1000 if middle.any() else 0.0


def body_mask(depth: np.ndarray, box: np.ndarray, distance: float) -> np.ndarray:
    """Where there is no exact one: the readings in a corner box that lie near the body's depth."""
    left, top, right, bottom = np.rint(box).astype(int).clip(0)
    mask, inside = np.zeros(depth.shape, bool), depth[top:bottom, left:right]
    mask[top:bottom, left:right] = (inside > 0) & (np.abs(inside - np.float32(1000 * distance)) < _BODY_BAND_MM)
    return mask


def labelled_mask(label: dict[str, Any], depth: np.ndarray) -> np.ndarray:
    """Only a generated label's own mask is exact."""
    if label.get("synthetic") and (exact := decode(label, depth.shape)) is not None:
        return exact.view(bool)
    left, top, width, height = label["bbox"]
    return body_mask(depth, np.array([left, top, left + width, top + height]), distance_of(label, depth))


def garment(mask: np.ndarray, bands: Sequence[tuple[float, float]]) -> np.ndarray:
    """The part of a body's mask that lies in these bands of its height."""
    _, top, _, height = cv2.boundingRect(mask.view(np.uint8))
    shares = (np.arange(len(mask)) + 0.5 - top) / max(height, 1)
    rows = np.any([(shares >= start) & (shares <= end) for start, end in bands], axis=0)
    return np.asarray(mask & rows[:, None])


def is_discernible(mask: np.ndarray, depth: np.ndarray) -> bool:
    """False for a hole in a hole: a body that has few readings, against a background that has few either."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    near = np.s_[max(top - 4, 0) : top + height + 4, max(left - 4, 0) : left + width + 4]
    mask, depth = mask[near], depth[near]
    if np.count_nonzero(depth[mask]) > 0.35 * np.count_nonzero(mask):
        return True
    ring = depth[cv2.dilate(mask.view(np.uint8), _RING) > mask]
    return bool(np.count_nonzero(ring) > 0.45 * len(ring))


def damage_at_random(depth: np.ndarray, focal: float, bodies: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """Things get the same damage as people, or a network would learn that a hole is a person."""
    lost = np.zeros(depth.shape, bool)
    if rng.random() < 0.3:
        scatter: Callable[..., np.ndarray] = specks if rng.random() < 0.55 else blotches
        lost |= scatter(depth, focal, rng.uniform(0.05, 0.5 if scatter is specks else 0.35), rng)
    if not lost.any() or rng.random() < 0.2:
        things = [_thing(depth, focal, bodies, rng) for _ in range(rng.integers(4))]
        for mask in [*bodies, *things]:
            if rng.random() < 0.6:
                lost |= _dark_outfit(mask, focal, rng)
    return np.where(lost, np.uint16(0), depth)


def _dark_outfit(mask: np.ndarray, focal: float, rng: Generator) -> np.ndarray:
    bands = np.array([band for name in _OUTFITS[rng.integers(len(_OUTFITS))] for band in GARMENTS[name]], float)
    is_whole = np.ptp(bands[0]) == 1
    is_inner = (bands > 0) & (bands < 1)
    bands += is_inner * (rng.normal(0, 0.035) + rng.normal(0, 0.015, bands.shape))
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    style = rng.random()
    if style < 0.1 and not is_whole:  # a glare takes the background with it
        mask = np.zeros_like(mask)
        mask[top : top + height, left : left + width] = True
    elif style < 0.3:
        mask = cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    elif style < 0.45:  # some readings survive
        mask = mask & ~_noise_mask(mask.shape, max(focal * rng.uniform(0, 0.04), 1), rng.uniform(0.03, 0.3), rng)
    return garment(mask, bands.tolist())


def _thing(depth: np.ndarray, focal: float, bodies: Sequence[np.ndarray], rng: Generator) -> np.ndarray:
    """Whatever is at the depth of a random pixel, within a person's size of it, and is no person."""
    centre = rng.integers(depth.shape[::-1])
    distance = max(depth[centre[1], centre[0]] / 1000, 0.3)
    half = rng.uniform((0.15, 0.3), (0.6, 1.1)) * focal / distance
    mask = body_mask(depth, np.concatenate([centre - half, centre + half]), distance)
    for body in bodies:
        mask &= ~body
    return mask
