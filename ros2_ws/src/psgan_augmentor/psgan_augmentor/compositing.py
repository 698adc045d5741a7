"""Puts placed people into a frame's depth and picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .painting.cutouts import Cutout, Window
from .painting.painter import Paints
from .placing.figures import BODY, PROP, Placement
from .render.matching import matching_sensor
from .render.raster import Canvas
from .render.sensors import Sensor
from .shot import Shot, eight_bits, white_level

_SINK_M = 0.08  # lets feet win over the noisy floor that they stand on
_BLACK_CLOTH, _PROP_GREY = 0.25, 0.3  # shares of what the generator painted, and of white
_NOBODYS = 255  # the owner of a prop's pixels


@dataclass(frozen=True, eq=False)
class Composite:
    picture: np.ndarray | None
    depth: np.ndarray | None
    owner: np.ndarray  # the added person that each pixel shows, from 1
    cutouts: list[Cutout]


def composite(
    shot: Shot, placements: Sequence[Placement], painter: Paints, sensor_kind: str, rng: np.random.Generator
) -> Composite:
    """`placements` come farthest first."""
    cutouts, owner = [placement.silhouette() for placement in placements], np.zeros(shot.shape, np.uint8)
    picture, depth = (None if image is None else image.copy() for image in (shot.picture, shot.depth))
    if shot.picture is not None:
        painted = painter.paint(eight_bits(shot.picture), cutouts, rng)
        # With depth the body is the label, so a generator that paints whole boxes is cut to it.
        cutouts = (
            painted
            if depth is None
            else [Cutout(c.left, c.top, c.alpha, p.colours) for c, p in zip(cutouts, painted, strict=True)]
        )
    sensor = matching_sensor(depth, sensor_kind, rng) if depth is not None and placements else None
    for number, (placement, cutout) in enumerate(zip(placements, cutouts, strict=True), 1):
        visible = np.ones(shot.shape, bool)
        drawn = _insert_depth(depth, visible, placement, sensor, rng) if depth is not None and sensor else None
        if drawn:
            owner[drawn[0]][drawn[1].owner == PROP] = _NOBODYS
        outer, inner = cutout.overlap(shot.shape)
        owner[outer][(cutout.alpha[inner] > 0.5) & visible[outer]] = number
        if picture is not None and shot.picture is not None:
            cutout.blend_into(picture, visible, white_level(shot.picture))
            if drawn:
                _shade(picture[drawn[0]], drawn[1], white_level(shot.picture))
    if depth is not None and shot.depth is not None:
        # Registration leaves borders that never hold a reading, whoever stands there.
        depth[~shot.depth.any(1)] = 0
        depth[:, ~shot.depth.any(0)] = 0
    return Composite(picture, depth, owner, cutouts)


def _shade(picture: np.ndarray, canvas: Canvas, white: float) -> None:
    """The generator knows neither black cloth nor props."""
    pixels = np.atleast_3d(picture)
    is_black, is_prop = (canvas.owner == BODY) & np.isin(canvas.part, canvas.black_parts), canvas.owner == PROP
    pixels[is_black] = pixels[is_black] * _BLACK_CLOTH
    pixels[is_prop] = white * _PROP_GREY * canvas.facing[is_prop, None]


def _insert_depth(
    depth: np.ndarray, visible: np.ndarray, placement: Placement, sensor: Sensor, rng: np.random.Generator
) -> tuple[Window, Canvas]:
    """Draws into `depth`, and clears `visible` where something nearer hides the body. Returns what shows, and where."""
    nearest, focal = placement.points[:, 2].min(), placement.spot.camera.fx
    margin = np.array([math.ceil(abs(sensor.baseline) * focal / nearest), 0]) + math.ceil(3 * sensor.ragged * focal) + 1
    left, top = (placement.box[:2] - margin).clip(0).tolist()
    right, bottom = np.minimum(placement.box[:2] + placement.box[2:] + margin, depth.shape[::-1]).tolist()
    canvas, recorded = placement.draw(left, top, right - left, bottom - top), depth[top:bottom, left:right]
    scene = np.where(recorded > 0, recorded * np.float32(0.001), np.float32(np.inf))
    hidden = scene < np.where(canvas.owner, canvas.depth - _SINK_M, nearest)
    visible[top:bottom, left:right] = ~hidden
    canvas.owner[hidden] = 0
    canvas.depth = np.where(canvas.owner, canvas.depth, scene)
    # A ragged outline may not eat into what stands in front.
    recorded[:] = np.where(hidden, recorded, sensor.insert(canvas, recorded, rng))
    return (slice(top, bottom), slice(left, right)), canvas
