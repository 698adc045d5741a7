"""Gets every kernel ready before the node subscribes."""

import gc
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from numba.core import event

from ..detect.detector import Detector
from ..io.rvl import decode_rvl

_EMPTY_RVL = bytes([16, 0, 0, 0, 16, 0, 0, 0, 0, 0, 0x40, 0x88])  # 16 x 16 zeros


class _NotCachedError(Exception):
    pass


class _RefuseToCompile(event.Listener):
    def on_start(self, _: Any) -> None:
        raise _NotCachedError

    def on_end(self, _: Any) -> None:
        pass


def _touch_kernels(detector: Detector) -> None:
    detector.warm_up()
    decode_rvl(_EMPTY_RVL)


def load_kernels(detector: Detector, tell: Callable[[str], None]) -> None:
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            _touch_kernels(detector)
    except _NotCachedError:
        tell("Compiling the kernels before subscribing. This happens once, and takes about 30 s")
        # In a process of its own, because the compiler keeps over 100 MB for good.
        subprocess.run([sys.executable, "-m", __name__], capture_output=True)
        _touch_kernels(detector)
    gc.freeze()  # a full collection over numba's objects would delay a frame


if __name__ == "__main__":
    _touch_kernels(Detector())
