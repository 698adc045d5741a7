"""Tells an empty room from a view in which somebody could be standing unseen, and says where."""

import numpy as np

from .blocks import Blocks
from .holes import open_spans, standing_holes
from .nearness import near_things
from .regions import DEPTH, merged
from .silhouettes import silhouettes
from .unseen import NOTHING_UNSEEN, Unseen
from .view import View

_LEAST_READING_SHARE = 0.02  # a hall may show no more than a strip of its floor
_LEAST_SURFACE_SHARE = 0.3  # of the readings
_COVERED = "almost no depth readings: the camera is covered, dead or too near to something"
_NOISE = "the depth readings are noise, not surfaces"
_TOO_NEAR = "something large is at the lens, or the camera says that it is nearer than it can measure"
_HOLE = "a hole in the depth is large enough to be a person who is too near to measure, or returns no light"


def survey(view: View) -> Unseen:
    blocks = Blocks.of(view.grid)
    if blocks.reading_share < _LEAST_READING_SHARE:  # as at a dock, which the robot must be able to back out of
        height, width = view.frame.depth.shape
        return Unseen(_COVERED, np.array([[0.0, 0, width, height]]), np.zeros(1))
    if blocks.surface_share < max(_LEAST_READING_SHARE, _LEAST_SURFACE_SHARE * blocks.reading_share):
        return Unseen.broken(_NOISE, view.frame.depth.shape)
    depths, focals = blocks.depths, blocks.focals
    things, is_rim = near_things(depths, focals)
    tops, shares = standing_holes(depths)
    spans = open_spans(shares, len(depths), focals[0])
    outlines = silhouettes(depths, is_rim, tops, shares, focals)
    if not (len(things) or len(spans) or len(outlines)):
        return NOTHING_UNSEEN
    regions = merged(np.concatenate([things, spans, outlines]))
    boxes = blocks.pixel_boxes(regions[:, :DEPTH])
    return Unseen.in_view(_TOO_NEAR if len(things) else _HOLE, view, boxes, regions[:, DEPTH].copy())
