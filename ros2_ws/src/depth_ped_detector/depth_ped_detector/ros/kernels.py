"""Gets every kernel ready: at install time, or else before the node subscribes."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from typing import Any

from numba.core import event

from ..detect import warming
from ..detect.detector import Detector
from ..io.rvl import decode_rvl
from ..kernels.compiler import UNCACHED
from ..pipeline import warm_up

NO_CACHE = (
    "the kernels can't be kept, so every start compiles them: set NUMBA_CACHE_DIR to a folder that can be written"
)
_EMPTY_RVL = bytes([16, 0, 0, 0, 16, 0, 0, 0, 0, 0, 0x40, 0x88])  # 16 x 16 zeros
_PARTS = len(warming.PARTS) + 1
_MEMORY_FOR_EACH = 2**29  # a process that compiles takes up to 0.4 GB


class _NotCachedError(Exception):
    pass


class _RefuseToCompile(event.Listener):
    def on_start(self, _: Any) -> None:
        raise _NotCachedError

    def on_end(self, _: Any) -> None:
        pass


class _LeftToOthers(Detector):
    def warm_up(self) -> None:
        """Other processes compile the detector's kernels."""


def _touch_kernels(detector: Detector) -> None:
    warm_up(detector)
    decode_rvl(_EMPTY_RVL)


def load_if_cached(detector: Detector) -> bool:
    """Whether every kernel is ready, without compiling any."""
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            _touch_kernels(detector)
    except _NotCachedError:
        return False
    return True


def compile_kernels(detector: Detector) -> None:
    """Mostly in other processes: they use several cores, and the compiler keeps over 100 MB for good."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    count = max(min(len(os.sched_getaffinity(0)), memory // _MEMORY_FOR_EACH - 1, _PARTS), 1)
    count = 0 if UNCACHED else count  # their work would be lost
    commands = ([sys.executable, "-m", __name__, *map(str, range(first, _PARTS, count))] for first in range(count))
    workers = [subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for command in commands]
    for worker in workers:
        worker.wait()
    _touch_kernels(detector)  # which does whatever they failed to do, and shows why


def _load(detector: Detector, on_compile: Callable[[], None]) -> None:
    if not load_if_cached(detector):
        on_compile()
        compile_kernels(detector)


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


def _compile_parts(numbers: list[int]) -> None:
    detector = _LeftToOthers()
    for number in numbers:
        if number < len(warming.PARTS):
            warming.PARTS[number](detector.model)
        else:
            _touch_kernels(detector)


if __name__ == "__main__":
    _compile_parts([int(word) for word in sys.argv[1:]])
