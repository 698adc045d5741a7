"""The figures of a folder of runs."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

CLOSE_M, NEAR_M = 0.5, 1.0  # between the robot's edge and a body's


@dataclass(frozen=True)
class Score:
    arrived: bool
    seconds: float
    least_gap: float
    close_seconds: float
    fastest_near: float  # within NEAR_M of somebody who is tracked
    stopping_seconds: float  # after a fault, until it stood and stayed standing

    @classmethod
    def of(cls, run: dict[str, Any]) -> "Score":
        time, speed, gaps, are_tracked, is_faulty = (
            np.array([moment[name] for moment in run["moments"]])
            for name in ("time", "speed", "gaps", "are_tracked", "is_faulty")
        )
        least = gaps.min(axis=1, initial=math.inf)
        is_near = ((gaps < NEAR_M) & are_tracked.astype(bool)).any(axis=1)
        moving = time[is_faulty & (speed != 0)]
        return cls(
            arrived=run["arrived"],
            seconds=float(time[-1]),
            least_gap=float(least.min()),
            close_seconds=float(np.diff(time, prepend=0)[least < CLOSE_M].sum()),
            fastest_near=float(np.abs(speed[is_near]).max(initial=0)),
            stopping_seconds=float(moving.max() - time[is_faulty][0]) if len(moving) else math.nan,
        )


def load_runs(folder: Path) -> dict[tuple[str, str], list[dict[str, Any]]]:
    """By scene, and `stock` or `ours`."""
    runs = defaultdict(list)
    for file in folder.glob("*/*.json"):
        run = json.loads(file.read_bytes())
        runs[run["scene"], file.parent.name].append(run)
    return {key: sorted(runs[key], key=lambda run: run["seed"]) for key in sorted(runs)}


def describe(runs: list[dict[str, Any]]) -> str:
    scores = [Score.of(run) for run in runs]
    times = [score.seconds for score in scores if score.arrived]
    parts = [f"{len(times)} of {len(scores)} arrived" + (f" in {np.mean(times):.1f} s" if times else "")]
    if math.isfinite(least_gap := min(score.least_gap for score in scores)):
        parts.append(f"{sum(score.least_gap <= 0 for score in scores)} with contact, nearest {least_gap:.2f} m")
        parts.append(f"{np.mean([score.close_seconds for score in scores]):.2f} s a run within {CLOSE_M} m")
        parts.append(f"at most {max(score.fastest_near for score in scores):.2f} m/s near the tracked")
    if stops := [score.stopping_seconds for score in scores if not math.isnan(score.stopping_seconds)]:
        parts.append(f"stood after {np.mean(stops):.2f} s, at worst {max(stops):.2f}")
    return "; ".join(parts)
