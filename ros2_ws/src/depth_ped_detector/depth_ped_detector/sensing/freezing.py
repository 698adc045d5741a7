"""Notices a driver that sends one picture again and again, under new stamps."""

from .view import View

_FEWEST_REPEATS = 2  # a driver may repeat a frame once to keep its rate


class FreezeWatch:
    def __init__(self) -> None:
        self._picture = b""
        self._since = 0.0
        self._repeats = 0

    def fault(self, view: View, timeout: float) -> str:
        """Between two real frames, noise alone changes about a third of the pixels."""
        picture, stamp = view.grid.millimetres.tobytes(), view.frame.stamp
        if picture == self._picture:
            self._repeats += 1
        else:
            self._picture, self._since, self._repeats = picture, stamp, 0
        if self._repeats >= _FEWEST_REPEATS and abs(stamp - self._since) > timeout and view.grid.metres.any():
            return "the picture is frozen: frames repeat under new stamps. For a simulator without noise, set noiseless"
        return ""
