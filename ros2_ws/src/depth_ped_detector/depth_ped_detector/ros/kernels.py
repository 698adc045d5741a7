"""Gets every kernel ready before the node subscribes."""

import gc
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from typing import Any

from numba.core import event

from ..detect.detector import Detector
from ..io.rvl import decode_rvl
from ..pipeline import warm_up

_EMPTY_RVL = bytes([16, 0, 0, 0, 16, 0, 0, 0, 0, 0, 0x40, 0x88])  # 16 x 16 zeros


class _NotCachedError(Exception):
    pass


class _RefuseToCompile(event.Listener):
    def on_start(self, _: Any) -> None:
        raise _NotCachedError

    def on_end(self, _: Any) -> None:
        pass


def _touch_kernels(detector: Detector) -> None:
    warm_up(detector)
    decode_rvl(_EMPTY_RVL)


def _load(detector: Detector, on_compile: Callable[[], None]) -> None:
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            _touch_kernels(detector)
    except _NotCachedError:
        on_compile()
        # In a process of its own, because the compiler keeps over 100 MB for good.
        subprocess.run([sys.executable, "-m", __name__], capture_output=True)
        _touch_kernels(detector)


def load_kernels(detector: Detector, on_compile: Callable[[], None], meanwhile: Callable[[], None]) -> None:
    """Calls `meanwhile` ten times a second, until they are ready."""
    loading: Future[None] = Future()

    def load() -> None:
        try:
            _load(detector, on_compile)
            loading.set_result(None)
        except Exception as error:
            loading.set_exception(error)

    threading.Thread(target=load, daemon=True).start()  # Ctrl-C must not wait for it
    while not wait([loading], timeout=0.1).done:
        meanwhile()
    loading.result()
    _freeze_once()


@cache
def _freeze_once() -> None:
    """A full collection over numba's objects would delay a frame. Whatever is frozen is never freed."""
    gc.freeze()


if __name__ == "__main__":
    _touch_kernels(Detector())
