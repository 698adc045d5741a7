"""Whether `~/target` stays on its person, in simulated clips."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.report import Report
from depth_ped_detector.settings import Settings
from depth_ped_detector.world.following import FOLLOWING, Follower

from ..parallel import run_jobs
from ..simulation.clips import Clip, behind_a_screen, crossing
from ..simulation.scenes import LENSES
from .tracks import CAMERAS, RATE_HZ

KEPT, DROPPED, JUMPED = "kept", "dropped", "jumped to somebody else"
_LOCKING_FRAMES = 5  # of a person's reports, after which they are chosen
_LAST_FRAMES = 8  # of a person's reports, in one of which they must be the target
_WRONG_FRAMES = 3  # where two people overlap, a position may lie between them for a frame or two
_ON_THEM_M = 0.6
Moment = tuple[Report, dict[int, int]]  # with the walker, from 1, on whom each detected track is


def whose(report: Report, spots: list[np.ndarray]) -> dict[int, int]:
    people = {}
    for track in report.detected:
        gaps = [math.dist(track.position[:2], spot) for spot in spots]
        if min(gaps) < _ON_THEM_M:
            people[track.id] = 1 + gaps.index(min(gaps))
    return people


def watch(settings: Settings, clip: Clip, rng: np.random.Generator) -> list[Moment]:
    pipeline, moments = Pipeline(settings), []
    for index, (frame, _) in enumerate(clip.frames(RATE_HZ, rng)):
        report = pipeline.process(frame)
        moments.append((report, whose(report, [walker.spot(index / RATE_HZ) for walker in clip.walkers])))
    return moments


def outcome(moments: list[Moment], person: int) -> str | None:
    """None for somebody who was hardly ever reported."""
    reported = [index for index, (_, people) in enumerate(moments) if person in people.values()]
    if len(reported) < _LOCKING_FRAMES + _LAST_FRAMES:
        return None
    start = reported[_LOCKING_FRAMES - 1]
    follower = Follower(next(str(track) for track, owner in moments[start][1].items() if owner == person))
    followed = {}
    for index, (report, people) in enumerate(moments[start:], start):
        target = report.followed_by(follower)
        if target.state == FOLLOWING and target.track and target.track.id in people:
            followed[index] = people[target.track.id]
    if sum(owner != person for owner in followed.values()) >= _WRONG_FRAMES:
        return JUMPED
    return KEPT if any(followed.get(index) == person for index in reported[-_LAST_FRAMES:]) else DROPPED


def _outcomes(settings: Settings, seed: int, make: Callable[..., Clip], people: Iterable[int], index: int) -> list[str]:
    rng = np.random.default_rng([seed, index, 5])
    moments = watch(settings, make(LENSES[CAMERAS[index % len(CAMERAS)]], rng), rng)
    return list(filter(None, (outcome(moments, person) for person in people)))


def score_following(settings: Settings, count: int, seed: int) -> dict[str, float]:
    figures: dict[str, float] = {}
    for name, make, people in (("crossings", crossing, (1, 2, 3)), ("5 s behind a screen", behind_a_screen, (1,))):
        clips = run_jobs(partial(_outcomes, settings, seed, make, people), range(count), f"Following: {name}")
        counts = Counter(each for clip in clips for each in clip)
        figures |= {f"{name}, targets {kind}": counts[kind] for kind in (KEPT, DROPPED, JUMPED)}
    return figures
