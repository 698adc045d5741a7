"""When a camera could see, and why not."""

from collections import Counter
from dataclasses import dataclass

from ..detect.people import People

OK, UNSEEN, BROKEN = STATES = "ok", "unseen", "broken"  # from best to worst
SILENT = "the camera is silent"


@dataclass
class Span:
    start: float
    end: float
    state: str
    reason: str


class SightLog:
    """A frame's state lasts until the next frame, or until the node would have called the camera silent."""

    def __init__(self, timeout: float) -> None:
        self.spans: list[Span] = []
        self._timeout = timeout
        self._time, self._state, self._reason = 0.0, OK, ""

    def add(self, time: float, people: People) -> None:
        self.close(time)
        self._state = BROKEN if people.is_broken else UNSEEN if people.blind_reason else OK
        self._reason = people.blind_reason

    def close(self, time: float) -> None:
        self._extend(min(time, self._time + self._timeout), self._state, self._reason)
        self._extend(time, BROKEN, SILENT)

    def _extend(self, end: float, state: str, reason: str) -> None:
        if end <= self._time:
            return
        if self.spans and (self.spans[-1].state, self.spans[-1].reason) == (state, reason):
            self.spans[-1].end = end
        else:
            self.spans.append(Span(self._time, end, state, reason))
        self._time = end

    def seconds(self, state: str) -> float:
        return sum(span.end - span.start for span in self.spans if span.state == state)

    def reasons(self) -> list[dict[str, object]]:
        """Each with its time in all and its longest stretch, the most lasting first."""
        totals: dict[tuple[str, str], float] = {}
        stretches, longest = Counter[tuple[str, str]](), dict[tuple[str, str], Span]()
        for span in self.spans:
            if span.state == OK:
                continue
            cause, seconds = (span.state, span.reason), span.end - span.start
            totals[cause] = totals.get(cause, 0) + seconds
            stretches[cause] += 1
            if cause not in longest or seconds > longest[cause].end - longest[cause].start:
                longest[cause] = span
        return [
            {
                "state": cause[0],
                "reason": cause[1],
                "seconds": round(totals[cause], 2),
                "stretches": stretches[cause],
                "longest_s": round(longest[cause].end - longest[cause].start, 2),
                "longest_at_s": round(longest[cause].start, 2),
            }
            for cause in sorted(totals, key=lambda cause: -totals[cause])
        ]
