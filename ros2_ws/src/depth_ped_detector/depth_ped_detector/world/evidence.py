"""Evidence that adds up over frames, also for things that are too doubtful to have a track."""

import math

_KEPT, _CAP = 0.7, 6.0  # neighbouring frames share their mistakes, so older log odds count less, and the sum has a cap
MISSED_LOG_ODDS = -1.0
WEAKEST_LOG_ODDS = -4.0
_SAME_SPOT_M, _MEMORY_S = 0.5, 0.5


def added(evidence: float, log_odds: float) -> float:
    return min(max(_KEPT * evidence + log_odds, -_CAP), _CAP)


def enough(threshold: float) -> float:
    """Just under the sum that a steady score at the threshold comes to, so that such a score is believed in the end."""
    steady = threshold / (1 - _KEPT)
    return min(0.95 * steady, steady, _CAP)


class Doubts:
    """Spots with scores under the threshold. Furniture has a history of those before its one lucky frame."""

    def __init__(self) -> None:
        self._spots: list[tuple[list[float], float, float]] = []  # place on the floor, evidence and time

    def note(self, spot: list[float], log_odds: float, time: float) -> None:
        evidence = added(self.take(spot, time), log_odds)
        self._spots.append((spot, evidence, time))

    def take(self, spot: list[float], time: float) -> float:
        """The evidence so far at this spot, which a new track takes over."""
        self._spots = [known for known in self._spots if time - known[2] <= _MEMORY_S]
        for index, (place, evidence, _) in enumerate(self._spots):
            if math.dist(place, spot) < _SAME_SPOT_M:
                del self._spots[index]
                return evidence
        return 0.0
