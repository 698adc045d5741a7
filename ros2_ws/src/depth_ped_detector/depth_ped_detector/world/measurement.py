"""What one frame adds to the world: the detector's observations, and whatever else moves."""

import math
from dataclasses import dataclass

import numpy as np

from ..detect.observations import Observations
from .evidence import WEAKEST_LOG_ODDS
from .sight import Sight

SAME_THING_M = 0.65  # a mover this near to a person is their arm, bag or cart
_VAGUE_SIGMA_M = 0.18  # of a mover, or of a body that is hardly recognised
_HALF_THICKNESS_M = 0.13
_LYING_M = 0.3  # of a centre above the floor


@dataclass(eq=False)
class Measurement:
    position: np.ndarray  # in the world
    spot: list[float]  # its x and y
    sigma: float
    size: np.ndarray  # width and height
    log_odds: float | None  # None for something that only moves
    is_recognised: bool = False  # whether its score reaches the threshold
    is_moving: bool = False  # whether it fills space that was free a moment ago

    def is_lying(self, floor: float | None) -> bool:
        width, height = self.size.tolist()
        # Legs alone are as low as a body that lies, but they are taller than they are wide.
        return floor is not None and self.position[2] - floor < _LYING_M and height < min(1.2, 1.5 * width)


def measure(observations: Observations, movers: np.ndarray, sight: Sight, threshold: float) -> list[Measurement]:
    """The observations come first, in their order. `movers` are rows of centre, width and height."""
    measurements: list[Measurement] = []
    positions = sight.pose.apply(observations.positions) if len(observations) else observations.positions
    for row, (log_odds, (x, y, _)) in enumerate(zip(observations.log_odds.tolist(), positions.tolist(), strict=True)):
        if log_odds < min(threshold, WEAKEST_LOG_ODDS):
            break
        is_recognised = log_odds >= threshold
        sigma = observations.sigma(row) if is_recognised else _VAGUE_SIGMA_M
        measurements.append(
            Measurement(positions[row], [x, y], sigma, observations.sizes[row], log_odds, is_recognised)
        )
    for mover in movers:
        spot = mover[:2].tolist()
        gaps = [math.dist(spot, measurement.spot) for measurement in measurements]
        if gaps and min(gaps) < SAME_THING_M:
            measurements[gaps.index(min(gaps))].is_moving = True
            continue
        ray = mover[:3] - sight.pose.translation
        centre = mover[:3] + ray * (1, 1, 0) * (_HALF_THICKNESS_M / math.hypot(*ray))
        measurements.append(Measurement(centre, centre[:2].tolist(), _VAGUE_SIGMA_M, mover[3:], None, is_moving=True))
    return measurements
