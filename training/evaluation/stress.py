"""What the node would publish when a sensor loses readings: who is found, flagged as unseen, or missed in silence."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from depth_ped_detector.console import progress
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import Settings

from ..simulation import damage
from .matching import FALSE_ALARM, corners, overlaps
from .scores import Label, Outcome

# From a frame and its people's masks, the readings that are lost.
Damage = Callable[[Frame, Sequence[np.ndarray], np.random.Generator], np.ndarray]
_SCATTERED_SHARE = 0.3
_FLAGGED_SHARE = 0.5  # of a missed person's box, which unseen regions must cover


def _scattered(kind: Callable[..., np.ndarray]) -> Damage:
    return lambda frame, bodies, rng: kind(frame.depth, frame.camera.fx, _SCATTERED_SHARE, rng)


def _worn(name: str, frame: Frame, bodies: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    lost = np.zeros(frame.depth.shape, bool)
    for body in bodies:
        lost |= damage.garment(body, damage.GARMENTS[name])
    return lost


DAMAGES: dict[str, Damage] = {"specks": _scattered(damage.specks), "blotches": _scattered(damage.blotches)}
DAMAGES |= {name: partial(_worn, name) for name in damage.GARMENTS}


def score_stress(frames: Sequence[DepthDataset], settings: Settings) -> dict[str, dict[str, Any]]:
    """Counts for the frames as they are, for each of their mounts, and for each kind of damage."""
    has_intensity = any(frame.has_intensity() for frame in frames)
    rows = {}
    for name, kind in progress([("no damage", None), *DAMAGES.items()], "Damaging"):
        outcomes = publish(frames, replace(settings, use_intensity=False), kind)
        rows[name] = count(outcomes)
        if kind is None:
            rows |= _by_mount(outcomes)
        if has_intensity:
            fused = publish([frame for frame in frames if frame.has_intensity()], settings, kind)
            lit = count(outcome for outcome in outcomes if outcome.source.has_intensity())
            rows[name] |= {"missed_without_intensity": _missed(lit), "missed_with_intensity": _missed(count(fused))}
    return rows


def damaged(source: DepthDataset, kind: Damage | None) -> Frame:
    """Its only frame. The same frame always gets the same damage."""
    frame, labels = source.frame(0), source.people[source.images[0]["id"]]
    if kind is None:
        return frame
    bodies = [damage.labelled_mask(label, frame.depth) for label in labels if not label.get("iscrowd")]
    lost = kind(frame, bodies, np.random.default_rng(int(frame.depth[::8, ::8].sum())))
    return replace(frame, depth=np.where(lost, np.uint16(0), frame.depth))


def publish(frames: Sequence[DepthDataset], settings: Settings, kind: Damage | None = None) -> list[Outcome]:
    pipeline, outcomes = Pipeline(settings), []
    for source in frames:
        frame, labels = damaged(source, kind), source.people[source.images[0]["id"]]
        if source.images[0].get("simulated"):  # each is another scene
            pipeline.reset()
        outcomes.append(Outcome(source, labels, pipeline.process(frame).people))
    return outcomes


def count(outcomes: Iterable[Outcome]) -> dict[str, int]:
    names = (
        "people",
        "found",
        "flagged",
        "silent",
        "frames",
        "false_alarms",
        "unseen",
        "broken",
        "empty",
        "empty_unseen",
    )
    totals = Counter(dict.fromkeys(names, 0))
    for outcome in outcomes:
        people, is_empty = outcome.people, not outcome.labels
        for label, score in zip(outcome.counted, outcome.label_scores(), strict=True):
            totals["found" if score else "flagged" if _is_flagged(label, people.unseen) else "silent"] += 1
        totals.update(people=len(outcome.counted), frames=1, false_alarms=int(sum(outcome.matches == FALSE_ALARM)))
        totals.update(unseen=bool(people.blindness), broken=people.is_broken)
        totals.update(empty=is_empty, empty_unseen=is_empty and bool(people.blindness))
    return dict(totals)


def _is_flagged(label: Label, unseen: np.ndarray) -> bool:
    return bool(overlaps(corners([label["bbox"]]), corners(unseen), crowd=True).sum() >= _FLAGGED_SHARE)


def _missed(counts: dict[str, int]) -> int:
    return counts["people"] - counts["found"]


def _by_mount(outcomes: Sequence[Outcome]) -> dict[str, dict[str, int]]:
    mounts = sorted({outcome.mount for outcome in outcomes} - {""})
    return {f"no damage, {name}": count(each for each in outcomes if each.mount == name) for name in mounts}
