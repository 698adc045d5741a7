"""A time that only runs forwards, from stamps that may not."""

import math

_DISORDER_S = 1.0  # cameras, and their drivers' queues, are out of step by less
_LONGEST_GAP_S = 3600.0
_CONFIRMING_S = 0.25  # how long stamps must follow a new clock before it is believed


class Clock:
    def __init__(self) -> None:
        self.now = 0.0
        self._offset = math.nan
        self._first_stray: float | None = None
        self._last_stray = 0.0

    def tick(self, stamp: float) -> tuple[float, bool]:
        """How long before `now` the frame was taken, and whether the stamps have started afresh, as a loop's do.

        The first is NaN for a stray stamp, which says nothing of when.
        """
        if math.isnan(self._offset):
            self._offset = -stamp
        time = stamp + self._offset
        if -_DISORDER_S <= time - self.now <= _LONGEST_GAP_S:
            self.now, self._first_stray = max(self.now, time), None
            return self.now - time, False
        if self._first_stray is None or not 0 <= stamp - self._last_stray <= _LONGEST_GAP_S:
            self._first_stray = stamp
        self._last_stray = stamp
        if stamp - self._first_stray < _CONFIRMING_S:
            return math.nan, False
        self._offset, self._first_stray = self.now - stamp, None
        return 0.0, True
