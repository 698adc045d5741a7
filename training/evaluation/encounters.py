"""Whether people near the robot are among its obstacles, and only for as long as they are there."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from depth_ped_detector.io.obstacles import obstacle_points
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.report import Report
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import Settings

from ..parallel import run_jobs
from ..simulation.drives import GUISES, MANOEUVRES, Drive, encounter

NEAR_M = 1.5
_TOUCHING_M = 0.35  # from a person's centre to an obstacle point that counts as theirs
_LENSES = ("kinect1", "realsense", "kinect2", "realsense_narrow", "kinect1")
_GONE_S = 1.0


@dataclass(frozen=True)
class Outcome:
    was_tracked: bool = False
    near_frames: int = 0
    uncovered_frames: int = 0  # of those
    silent_frames: int = 0  # of those, with the status ok
    lingers: bool | None = None  # a second after they were taken out of the scene, in full view


def numbered_encounter(seed: int, index: int) -> tuple[Drive, np.random.Generator]:
    rng = np.random.default_rng([seed, index, 2])
    guise, manoeuvre, lens = (choices[index % len(choices)] for choices in (GUISES, MANOEUVRES, _LENSES))
    return encounter(guise, manoeuvre, lens, rng), rng


def covers(report: Report, spot: np.ndarray) -> bool:
    """`spot` is on the floor, in the report's frame."""
    points = obstacle_points(report)
    return bool((np.hypot(points["x"] - spot[0], points["y"] - spot[1]) < _TOUCHING_M).any())


def follow(drive: Drive, frames: Iterable[tuple[float, Frame]], pipeline: Pipeline) -> Outcome:
    was_tracked, near, uncovered, silent = False, 0, 0, 0
    for time, frame in frames:
        report, spot = pipeline.process(frame), drive.people[0].place(time).translation
        was_tracked |= any(math.dist(track.position[:2], spot[:2]) < 0.5 for track in report.tracks)
        if math.dist(spot, drive.robot_at(time).translation) <= NEAR_M:
            is_missing = not covers(report, spot)
            near += 1
            uncovered += is_missing
            silent += is_missing and report.people.status == "ok"
    return Outcome(was_tracked, near, uncovered, silent)


def _run(settings: Settings, seed: int, index: int) -> Outcome:
    drive, rng = numbered_encounter(seed, index)
    pipeline = Pipeline(replace(settings, fixed_frame="odom"))
    outcome = follow(drive, ((time, frame) for time, frame, _ in drive.frames(rng)), pipeline)
    if drive.notes["manoeuvre"] != "walks up and stands" or not outcome.was_tracked:
        return outcome
    robot, spot = drive.robot_at(drive.seconds), drive.people[0].place(drive.seconds).translation
    emptied = replace(drive, robot_at=lambda _: robot, people=[], seconds=_GONE_S)
    for _, frame, _ in emptied.frames(rng):
        report = pipeline.process(replace(frame, stamp_ns=frame.stamp_ns + round(drive.seconds * 1e9)))
    return replace(outcome, lingers=covers(report, spot))


def score_encounters(settings: Settings, count: int, seed: int) -> dict[str, float]:
    outcomes = list(run_jobs(partial(_run, settings, seed), range(count), "Encounters"))
    near = [outcome for outcome in outcomes if outcome.near_frames]
    tracked = [outcome for outcome in near if outcome.was_tracked]
    return {
        "people who came within 1.5 m": len(near),
        "of them, ever tracked": len(tracked),
        "of those, obstacles all the while": sum(not outcome.uncovered_frames for outcome in tracked),
        "of those, obstacles or blind all the while": sum(not outcome.silent_frames for outcome in tracked),
        "of all, obstacles all the while": sum(not outcome.uncovered_frames for outcome in near),
        "people taken out of the scene": sum(outcome.lingers is not None for outcome in outcomes),
        "of them, still obstacles 1 s later": sum(bool(outcome.lingers) for outcome in outcomes),
    }
