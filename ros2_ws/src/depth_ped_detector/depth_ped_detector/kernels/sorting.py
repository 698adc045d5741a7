"""Sorts the few hundred values that a frame has. numba takes a second to compile its own sort, for each type."""

import numpy as np

from .compiler import helper


@helper
def list_falling(values: np.ndarray, floor: float, rows: np.ndarray) -> int:
    """Puts the indices of the values above `floor` into `rows`, the highest first. Returns how many there are."""
    count = 0
    for row in range(len(values)):
        if values[row] > floor:
            place = count
            while place and values[rows[place - 1]] < values[row]:
                rows[place] = rows[place - 1]
                place -= 1
            rows[place] = row
            count += 1
    return count
