"""Does a detector get better at a site from an ordinary recording of it, and stay as good elsewhere?"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2

from depth_ped_detector import Detector, Pose
from depth_ped_detector.console import progress, say
from depth_ped_detector.detect.model import Model
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset, has_picture
from depth_ped_detector.sensing.frame import Frame

from ..devices import Device
from ..evaluation.guesses import refuse_own_guesses
from ..evaluation.scores import count_errors
from ..fitting.site import adapt_to_site
from ..labelling.job import label_recordings
from ..labelling.settings import Labeller, LabelSettings
from ..outputs import check_model_output, check_results
from ..simulation.bags import write_bag
from ..simulation.clips import FRAME_ID, START_NS
from ..simulation.sites import BusySite, Site

CANDIDATES = 30
_TRIAL_FRAMES, _TEST_FRAMES, _PASSERS_BY = 40, 300, 2


@dataclass(frozen=True)
class Trial:
    name: str
    bag: Path  # to adapt on. It holds no labels
    tests: dict[str, DepthDataset]


def simulated_sites(count: int, folder: Path) -> Iterator[Trial]:
    """The sites where the shipped model raises the most false alarms, on frames that serve nothing else."""
    detector, alarms = Detector(), {}
    for site in map(Site, progress(range(CANDIDATES), "Looking for hard sites")):
        alarms[site.seed] = sum(len(detector.detect(f.depth, f.camera)) for f, _ in site.frames(_TRIAL_FRAMES, 0, 0))
    for seed in sorted(alarms, key=lambda seed: -alarms[seed])[:count]:
        site = BusySite(seed)
        bag = write_bag(folder / f"{seed}-bag", (frame for frame, _ in site.frames(Labeller.frames, 1, _PASSERS_BY)))
        site.record(folder / f"{seed}-test", _TEST_FRAMES, visit=2, people=_PASSERS_BY)
        test = DepthDataset(folder / f"{seed}-test")
        yield Trial(f"site {seed}", bag, {"site": test, "the sleeper": sleeper_of(test)})


def sleeper_of(dataset: DepthDataset) -> DepthDataset:
    """Everybody else is a region to ignore."""
    part = dataset.only(*range(len(dataset)))
    for number, labels in part.people.items():
        part.people[number] = [label if label["asleep"] else label | {"iscrowd": 1} for label in labels]
    return part


def recorded_site(dataset: DepthDataset, sequences: Sequence[str], folder: Path) -> Trial:
    """The first half of the sequences' frames, without their labels, against the second."""
    own = [
        index for part in dataset.sequences() for index in part if dataset.images[index].get("sequence") in sequences
    ]
    if len(own) < 2:
        raise InputError(
            f"{dataset.file} has too few frames of {', '.join(sequences) or 'no sequence'}: see --sequence"
        )
    first, second = own[: len(own) // 2], own[len(own) // 2 :]
    bag = write_bag(folder / "recorded-bag", (_as_recorded(dataset, index) for index in first))
    return Trial(" + ".join(sequences), bag, {"site": dataset.only(*second)})


def _as_recorded(dataset: DepthDataset, index: int) -> Frame:
    frame, flags = dataset.frame(index, with_intensity=False), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    picture = dataset.picture(index, flags) if has_picture(dataset.images[index]) else None
    pose = None if frame.up is None else Pose.from_up(frame.up)
    return replace(frame, intensity=picture, stamp_ns=START_NS + frame.stamp_ns, frame_id=FRAME_ID, pose=pose)


def run_site(trial: Trial, elsewhere: Sequence[DepthDataset], folder: Path, device: Device) -> dict[str, Any]:
    places = trial.tests | {dataset.file.parent.name: dataset for dataset in elsewhere}
    refuse_own_guesses(places.values())
    model_file, results_file = folder / f"{trial.name}.npz", folder / f"{trial.name}.json"
    check_model_output(model_file)
    check_results(results_file, "result of this experiment", lambda saved: saved["site"].keys() == {"before", "after"})
    say(f"adapting to {trial.name}")
    base = Model.load()
    with tempfile.TemporaryDirectory() as scratch:
        labels = label_recordings([trial.bag], Path(scratch) / "labels", LabelSettings.of(), needs_colour=False)
        adapted = adapt_to_site(base, [labels], 0, device)
    result = {
        place: {"before": count_errors(base, dataset), "after": count_errors(adapted, dataset)}
        for place, dataset in places.items()
    }
    # Only the fused SVM learns from pictures, so with the base's, nothing that was painted counts.
    unpainted = count_errors(replace(adapted, fused=base.fused), places["site"])
    result["site, from depth alone to painted too"] = {"before": unpainted, "after": result["site"]["after"]}
    adapted.save(model_file)
    results_file.write_text(json.dumps(result, indent=1))
    return result
