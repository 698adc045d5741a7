"""Stopwatches."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

# A child's peak memory counts its parent's, so the parent must be small.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def in_turns(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median milliseconds of this thread's CPU time. Taking turns gives each call the same moments of the machine."""
    samples = np.empty((rounds, len(calls)))
    for row in samples:
        for column, call in enumerate(calls.values()):
            start = time.thread_time()
            call()
            row[column] = 1000 * (time.thread_time() - start)
    return dict(zip(calls, np.median(samples, axis=0).tolist(), strict=True))


def run(program: str, *arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of one of the environment's commands."""
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    timed = subprocess.run([sys.executable, "-c", _LAUNCHER, *command], capture_output=True, text=True)
    if timed.returncode:
        raise RuntimeError(f"{command} failed: {timed.stderr[-2000:]}")
    seconds, kilobytes = map(float, timed.stdout.split())
    return seconds, kilobytes / 1024
