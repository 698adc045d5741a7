"""Spreads jobs over the cores."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

from depth_ped_detector.console import progress

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def run_jobs(work: Callable[[Job], Outcome], jobs: Sequence[Job], description: str) -> Iterable[Outcome]:
    """Outcomes in the jobs' order, so that the number of cores never changes a result."""
    pool = Parallel(n_jobs=-1 if len(jobs) > 2 else 1, return_as="generator")
    return progress(pool(delayed(work)(job) for job in jobs), description, len(jobs))
