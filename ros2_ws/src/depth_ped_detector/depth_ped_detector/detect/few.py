"""Steps on a handful of values. With cold caches, as between two frames, NumPy's own take ten times as long."""

import numpy as np


def joined(parts: list[np.ndarray]) -> np.ndarray:
    """Not always a copy."""
    filled = [part for part in parts if len(part)] or parts[:1]
    return filled[0] if len(filled) == 1 else np.concatenate(filled)


def count_above(values: np.ndarray, level: float) -> int:
    return len([value for value in values.tolist() if value > level])
