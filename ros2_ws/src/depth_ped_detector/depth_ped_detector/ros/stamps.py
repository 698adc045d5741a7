"""What a camera's stamps tell: whether its frames are current, and how many never arrived."""

import time
from collections import deque

MAX_AGE_S = 1.0  # Nav2's collision monitor discards a cloud at 2 s, and its costmaps need tf for the stamp
_RECENT_S = 2.0
_LONGEST_GAP_S = 5.0  # a longer one is a restart or a jump in time
_FEWEST_GAPS = 8


def age_fault(stamp_ns: int, now_ns: int, timeout: float) -> str:
    """Empty if a frame with this stamp is current."""
    age = (now_ns - stamp_ns) / 1e9
    if abs(age) <= max(MAX_AGE_S, timeout):
        return ""
    if not now_ns:
        return "use_sim_time is set, but there is no /clock"
    when = f"{age:.1f} s old" if age > 0 else f"{-age:.1f} s in the future"
    advice = (
        "For a bag, play it with --clock and set use_sim_time; for a driver with its own clock, set stamps:=arrival"
    )
    return f"the frames' stamps are {when}, so planners would discard the results. {advice}"


class LossCounter:
    """Counts the frames that are missing between the stamps of those that arrive."""

    def __init__(self) -> None:
        self.lost = 0
        self._previous = 0
        self._gaps: deque[float] = deque(maxlen=60)
        self._recent: deque[tuple[float, int]] = deque(maxlen=1000)  # when each frame came, and how many were lost

    def note(self, stamp_ns: int) -> None:
        gap, self._previous = (stamp_ns - self._previous) / 1e9, stamp_ns
        lost = 0
        if 0 < gap < _LONGEST_GAP_S:
            self._gaps.append(gap)
            if len(self._gaps) >= _FEWEST_GAPS:
                lost = max(int(gap / self._period() + 0.3) - 1, 0)
        self.lost += lost
        self._recent.append((time.monotonic(), lost))

    def recent_share(self) -> float:
        counts = [lost for at, lost in self._recent if time.monotonic() - at < _RECENT_S]
        return sum(counts) / max(sum(counts) + len(counts), 1)

    def _period(self) -> float:
        """The middle of the short gaps: the long ones are losses, and the shortest are jitter."""
        gaps = sorted(self._gaps)
        short = [gap for gap in gaps if gap < 1.7 * gaps[len(gaps) // 4]]
        return short[len(short) // 2]
