"""Holes that stand on the view's bottom edge.

A body inside the minimum range makes one, since it hides the floor under it. A glass door or the far end of a hall
has floor under it, and doesn't.
"""

import numpy as np

from ..kernels.compiler import helper, kernel
from .blocks import OUT_OF_VIEW, depth_at
from .regions import BOTTOM, FIELDS, LEFT, RIGHT

_TRUNK_WIDTH, _LEG_WIDTH = 0.55, 0.2  # as tangents, at 0.5 m, where most cameras start to measure
_OPEN_SHARE = 0.88  # of a column: a hole as tall as this spans the view
_MOSTLY = 0.7  # of the columns
_SHORTEST_COLUMN = 0.4  # of the longest: the corners of a rolled image are too short to judge


@kernel
def standing_holes(depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column: the first row of the hole at its foot, and that hole's share of it. NaN if it is too short."""
    rows, columns = depths.shape
    tops, shares, lengths = np.zeros(columns, np.int64), np.zeros(columns), np.zeros(columns)
    longest = 1.0
    for column in range(columns):
        height = 0
        for row in range(rows - 1, -1, -1):
            if depths[row, column] == OUT_OF_VIEW:
                continue
            lengths[column] += 1
            if not tops[column] and _has_support(depths, row, column):
                tops[column] = row + 1
            height += not tops[column]
        shares[column] = height / lengths[column]
        longest = max(longest, lengths[column])
    for column in range(columns):
        if lengths[column] < _SHORTEST_COLUMN * longest:
            shares[column] = np.nan
    return tops, shares


@helper
def _has_support(depths: np.ndarray, row: int, column: int) -> bool:
    """A lone block may be a false match, which stereo makes on what is too near."""
    z = depths[row, column]
    if z <= 0:
        return False
    for down in range(-1, 2):
        for across in range(-1, 2):
            if (down or across) and abs(depth_at(depths, row + down, column + across) - z) < 0.2 * z:
                return True
    return False


@kernel
def open_spans(shares: np.ndarray, rows: int, fx: float) -> np.ndarray:
    """Regions without readings from bottom to top, which could hide a whole body though no outline shows it."""
    regions, count, start = np.zeros((len(shares), FIELDS)), 0, 0
    open_columns = 0
    for share in shares:
        open_columns += share >= _OPEN_SHARE
    # Where that is most of the view, the little that shows may be seen between two legs.
    least = (_LEG_WIDTH if open_columns > _MOSTLY * len(shares) else _TRUNK_WIDTH) * fx
    least = min(least, len(shares) / 2)  # a narrow view never shows that much
    for end in range(len(shares) + 1):
        if end < len(shares) and shares[end] >= _OPEN_SHARE:
            continue
        if end - start >= least:
            regions[count, LEFT], regions[count, RIGHT], regions[count, BOTTOM] = start, end, rows
            count += 1
        start = end + 1
    return regions[:count]
