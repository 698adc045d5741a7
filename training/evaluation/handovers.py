"""Whether a person keeps one track from one camera's view to the next."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import Settings

from ..parallel import run_jobs
from ..simulation.drives import Drive, handover
from .tracks import Identities

_DOUBLE_M = 0.7  # a second track this near to a person is theirs too


@dataclass(frozen=True)
class Outcome:
    identities: Identities
    counts: Counter[str]


def follow(drive: Drive, frames: Iterable[tuple[float, Frame, list[dict[str, Any]]]], pipeline: Pipeline) -> Outcome:
    identities, counts = Identities(), Counter[str]()
    last_camera: dict[int, int] = {}
    for time, frame, labels in frames:
        report = pipeline.process(frame)
        for label, _ in identities.add(report.people, labels):
            counts["hand-overs"] += last_camera.get(label["track_id"], frame.source) != frame.source
            last_camera[label["track_id"]] = frame.source
        spots = [person.place(time).translation[:2] for person in drive.people]
        gaps = [[math.dist(track.position[:2], spot) for spot in spots] for track in report.tracks]
        owners = Counter(row.index(min(row)) for row in gaps if min(row) < _DOUBLE_M)
        counts["tracked"] += len(owners)
        counts["doubled"] += sum(tracks > 1 for tracks in owners.values())
    return Outcome(identities, counts)


def _run(settings: Settings, seed: int, index: int) -> Outcome:
    rng = np.random.default_rng([seed, index, 3])
    drive = handover(rng)
    return follow(drive, drive.frames(rng), Pipeline(settings, [settings] * len(drive.cameras)))


def summarise(outcomes: list[Outcome]) -> dict[str, float]:
    counts = sum((outcome.counts for outcome in outcomes), Counter[str]())
    return {
        "hand-overs": counts["hand-overs"],
        "IDF1 across cameras": Identities.joint_idf1([outcome.identities for outcome in outcomes]),
        "share of tracked people who are doubled": counts["doubled"] / max(counts["tracked"], 1),
    }


def score_handovers(settings: Settings, count: int, seed: int) -> dict[str, float]:
    return summarise(list(run_jobs(partial(_run, settings, seed), range(count), "Hand-overs")))
