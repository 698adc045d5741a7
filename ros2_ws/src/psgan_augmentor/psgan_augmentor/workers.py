"""Runs one function over a stream of frames: on this machine's cores, or on a Ray cluster."""

import logging
import os
import re
import socket
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import cv2
import torch

from depth_ped_detector.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Submit = Callable[[Any], Future[Any]]

_RETRIES = 5  # of a frame whose worker died
_MAX_IN_FLIGHT = 256
_CLUSTER_ADDRESS = re.compile(r"(ray://)?(?P<host>[\w.-]+|\[[\da-fA-F:.]+\]):(?P<port>\d+)")
_work_on_this_worker: dict[str, Callable[[Any], Any]] = {}


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int, ray_address: str
) -> Generator[Result, None, None]:
    """It reads only a few items ahead, so memory stays flat."""
    with _cluster(work, workers, ray_address) if ray_address else _threads(work, workers) as (submit, count):
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(submit(item))
            if len(waiting) > min(2 * count, _MAX_IN_FLIGHT):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def running_cluster(address: str) -> str:
    """An address that can only join a cluster. Given others, Ray starts a head, which asks cloud metadata servers."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address  # as Ray would
    if address != "auto" and not _CLUSTER_ADDRESS.fullmatch(address):
        raise InputError(f"{address!r} is not a running Ray cluster's HOST:PORT: leave it out to use this machine")
    return address


def _one_thread() -> None:
    """Sums split over threads round differently, and the data set must not depend on the machine's cores."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


@contextmanager
def _threads(work: Callable[[Any], Any], workers: int) -> Iterator[tuple[Submit, int]]:
    count, before = workers or len(os.sched_getaffinity(0)), (torch.get_num_threads(), cv2.getNumThreads())
    try:
        with ThreadPoolExecutor(count, initializer=_one_thread) as pool:
            yield (lambda item: pool.submit(work, item)), count
    finally:
        torch.set_num_threads(before[0])
        cv2.setNumThreads(before[1])


@contextmanager
def _cluster(work: Callable[[Any], Any], workers: int, address: str) -> Iterator[tuple[Submit, int]]:
    """Frames and results travel through Ray, so the cluster needs no shared disk."""
    address = running_cluster(address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    _check_reachable(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot reach a Ray cluster at {address}: {error}") from error
    try:
        # In a list, Ray passes the reference on, and each worker fetches the models once.
        shared, task = [ray.put(work)], ray.remote(max_retries=_RETRIES)(_on_worker)
        count = workers or int(ray.cluster_resources().get("CPU", 1))
        yield (lambda item: task.remote(shared, item).future()), count
    except ray.exceptions.RayError as error:
        raise InputError(f"the Ray cluster failed: {getattr(error, 'cause', error)}") from error
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    if parts := _CLUSTER_ADDRESS.fullmatch(address):
        try:
            socket.create_connection((parts["host"].strip("[]"), int(parts["port"])), timeout=10).close()
        except (OSError, OverflowError, UnicodeError) as error:
            raise InputError(f"cannot reach a Ray cluster at {address}: {error}") from error


def _on_worker(shared: list[Any], item: Any) -> Any:
    import ray

    if (key := shared[0].hex()) not in _work_on_this_worker:
        _one_thread()
        _work_on_this_worker[key] = ray.get(shared[0])
    return _work_on_this_worker[key](item)
