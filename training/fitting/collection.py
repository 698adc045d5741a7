"""Collects training samples from many frames, on all cores."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from ..parallel import run_jobs
from .entries import Entry
from .examples import Example, load_example

Arrays = dict[str, np.ndarray]
_JOB_FRAMES = 250


def collect(entries: Sequence[Entry], pick: Callable[[Example], Arrays], description: str) -> Arrays:
    """Runs `pick` on every frame, and joins what it returns."""
    jobs = [entries[start : start + _JOB_FRAMES] for start in range(0, len(entries), _JOB_FRAMES)]
    return join(run_jobs(partial(_collect_job, pick), jobs, description))


def _collect_job(pick: Callable[[Example], Arrays], entries: Sequence[Entry]) -> Arrays:
    return join(pick(load_example(entry)) for entry in entries)


def join(parts: Iterable[Arrays]) -> Arrays:
    lists = defaultdict(list)
    for part in parts:
        for name, values in part.items():
            lists[name].append(values)
    return {name: np.concatenate(lists.pop(name)) for name in list(lists)}
