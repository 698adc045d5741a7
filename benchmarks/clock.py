"""Stopwatches."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np


def in_turns(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median milliseconds. Taking turns gives each call the same caches and the same moments of the machine."""
    samples = np.empty((rounds, len(calls)))
    for row in samples:
        for column, call in enumerate(calls.values()):
            start = time.perf_counter()
            call()
            row[column] = 1000 * (time.perf_counter() - start)
    return dict(zip(calls, np.median(samples, axis=0).tolist(), strict=True))


def run(program: str, *arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of one of the environment's commands."""
    command, start = [str(Path(sys.executable).with_name(program)), *map(str, arguments)], time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024
