"""Scores an adapted model beside its base, and lets none through that finds fewer people."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from depth_ped_detector import Detector
from depth_ped_detector.console import progress, say
from depth_ped_detector.detect.evidence import CONSTANT
from depth_ped_detector.detect.model import Model
from depth_ped_detector.detect.network import Network
from depth_ped_detector.detect.svm import Svm
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.settings import Settings
from psgan_augmentor.shot import Label

from ..evaluation.conditions import CONDITIONS
from ..evaluation.matching import FALSE_ALARM
from ..evaluation.scores import GROUPS, run_detector

_SHARES = (1.0, 0.8, 0.6, 0.4)  # of the change to the weights, in the order of trying
_SHIFTS = sorted(np.arange(-10, 11) / 20, key=abs)  # of the log odds
_LOWEST_SCORE, _THRESHOLD = 0.3, logit(Settings.min_score)
_GROUPS = {name: belongs for name, belongs in GROUPS.items() if "in the open" not in name}


@dataclass(frozen=True, eq=False)
class Scored:
    """A model's log odds on a set of frames."""

    labels: list[Label]
    people: np.ndarray  # for each label
    alarms: np.ndarray  # on the frames that are fully labelled

    @classmethod
    def of(cls, model: Model, frames: Sequence[DepthDataset], description: str) -> "Scored":
        outcomes = run_detector(Detector(model, _LOWEST_SCORE), progress(frames, description), CONDITIONS["fused"])
        complete = [outcome for outcome in outcomes if outcome.source.images[0].get("fully_labelled", True)]
        return cls(
            labels=[label | {"mount": outcome.mount} for outcome in outcomes for label in outcome.counted],
            people=logit([score for outcome in outcomes for score in outcome.label_scores()]),
            alarms=logit([score for each in complete for score in each.people.scores[each.matches == FALSE_ALARM]]),
        )


@dataclass(frozen=True, eq=False)
class Comparison:
    name: str
    before: Scored
    after: Scored
    shift: float = 0.0

    def found(self) -> tuple[np.ndarray, np.ndarray]:
        return self.before.people >= _THRESHOLD, self.after.people + self.shift >= _THRESHOLD

    def alarms(self) -> tuple[int, int]:
        return int(np.sum(self.before.alarms >= _THRESHOLD)), int(np.sum(self.after.alarms + self.shift >= _THRESHOLD))

    def groups(self) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        before, after = self.found()
        for name, belongs in _GROUPS.items():
            if (rows := np.array([belongs(label) for label in self.before.labels], bool)).any():
                yield name, before[rows], after[rows]

    def harm(self) -> str:
        """Any change swaps a few people at the threshold, so a group is harmed only by a loss beyond chance."""
        before, after = self.found()
        if after.sum() < before.sum():
            return f"it finds {after.sum()} people {self.name}, where the base finds {before.sum()}"
        for name, before, after in self.groups():
            if _is_beyond_chance(np.sum(before & ~after), np.sum(after & ~before)):
                return f"it finds {after.sum()} of the group '{name}' {self.name}, where the base finds {before.sum()}"
        return ""

    def lines(self) -> Iterator[str]:
        before, after = self.found()
        alarms = "false alarms {} to {}".format(*self.alarms())
        yield f"{self.name}: of {len(before)} people, found {before.sum()} to {after.sum()}; {alarms}"
        for name, before, after in self.groups():
            yield f"- {name}: of {len(before)}, found {before.sum()} to {after.sum()}"


def _is_beyond_chance(worse: int, better: int) -> bool:
    return bool(worse - better > 2 * math.sqrt(worse + better))


def guarded(base: Model, adapted: Model, tests: dict[str, list[DepthDataset]]) -> Model:
    """The most of the change that finds no fewer people, and raises no more false alarms, on each set of frames.

    Failing that, the one with the fewest more false alarms, if they are within chance.
    """
    before = {name: Scored.of(base, frames, f"The base {name}") for name, frames in tests.items()}
    tolerable: list[tuple[int, Model, list[Comparison]]] = []
    problems = []
    for share in _SHARES:
        model = blend(base, adapted, share)
        trial = [
            Comparison(name, before[name], Scored.of(model, frames, f"{share:.0%} of the change {name}"))
            for name, frames in tests.items()
        ]
        for shift in _SHIFTS:
            shifted = [replace(each, shift=shift) for each in trial]
            problems.append(_problem(shifted))
            if not problems[-1]:
                rise = sum(max(after - before, 0) for before, after in (each.alarms() for each in shifted))
                tolerable.append((rise, _shifted(model, shift), shifted))
        if any(rise == 0 for rise, _, _ in tolerable):
            break
    if not tolerable:
        raise InputError(f"no model was written, because {problems[0]}. Check the labels, or add recordings")
    _, model, comparisons = min(tolerable, key=lambda each: each[0])
    for line in (line for comparison in comparisons for line in comparison.lines()):
        say(line)
    return model


def _problem(comparisons: Sequence[Comparison]) -> str:
    for comparison in comparisons:
        before, after = comparison.alarms()
        if harm := comparison.harm():
            return harm
        if _is_beyond_chance(after, before):
            return f"it raises {after} false alarms {comparison.name}, where the base raises {before}"
    return ""


def _shifted(model: Model, shift: float) -> Model:
    calibration = model.calibration.copy()
    calibration[CONSTANT] += shift
    return replace(model, calibration=calibration)


def blend(base: Model, adapted: Model, share: float) -> Model:
    """With this share of the change to every weight."""

    def between(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        return np.asarray(old + share * (new - old), old.dtype)

    def network(old: Network, new: Network) -> Network:
        pairs = zip(old.layers, new.layers, strict=True)
        return Network(
            tuple(replace(a, weights=between(a.weights, b.weights), bias=between(a.bias, b.bias)) for a, b in pairs)
        )

    def svm(old: Svm, new: Svm) -> Svm:
        return Svm(between(old.weights, new.weights), between(old.bias, new.bias))

    return replace(
        adapted,
        screen=network(base.screen, adapted.screen),
        verifier=network(base.verifier, adapted.verifier),
        refiner=base.refiner and adapted.refiner and network(base.refiner, adapted.refiner),
        depth=svm(base.depth, adapted.depth),
        fused=svm(base.fused, adapted.fused),
    )
