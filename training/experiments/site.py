"""Does a detector get better at a site from its person-free frames alone, and stay as good elsewhere?"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from depth_ped_detector import Detector
from depth_ped_detector.console import progress, say
from depth_ped_detector.detect.model import Model
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.inputs.splits import with_splits
from psgan_augmentor.job import Job
from psgan_augmentor.settings import Settings

from ..devices import Device
from ..evaluation.guesses import refuse_own_guesses
from ..evaluation.scores import count_errors
from ..fitting.adaptation import adapt_detector
from ..outputs import check_model_output, check_results
from ..simulation.sites import Site

CANDIDATES = 30
_TRIAL_FRAMES, _EMPTY_FRAMES, _TEST_FRAMES, _AUGMENTED_FRAMES = 40, 200, 300, 600

Trial = tuple[str, DepthDataset, DepthDataset]  # a name, frames to adapt on, and frames to score on


def simulated_sites(count: int, folder: Path) -> Iterator[Trial]:
    """The sites where the shipped model raises the most false alarms, on frames that serve nothing else."""
    detector, alarms = Detector(), {}
    for site in map(Site, progress(range(CANDIDATES), "Looking for hard sites")):
        alarms[site] = sum(len(detector.detect(f.depth, f.camera)) for f, _ in site.frames(_TRIAL_FRAMES, 0, 0))
    for site in sorted(alarms, key=lambda site: -alarms[site])[:count]:
        empty, test = folder / f"{site.seed}-empty", folder / f"{site.seed}-test"
        site.record(empty, _EMPTY_FRAMES, visit=1, people=0)
        site.record(test, _TEST_FRAMES, visit=2, people=2)
        yield f"site {site.seed}", DepthDataset(empty), DepthDataset(test)


def recorded_site(dataset: DepthDataset, sequences: Sequence[str]) -> Trial:
    """The sequences' frames without a label, against all their others."""
    own = [index for index, image in enumerate(dataset.images) if image.get("sequence") in sequences]
    empty = [index for index in own if not dataset.people[dataset.images[index]["id"]]]
    if not empty or len(empty) == len(own):
        raise InputError(f"{', '.join(sequences)} of {dataset.file} must hold frames with people and frames without")
    return " + ".join(sequences), dataset.only(*empty), dataset.only(*(index for index in own if index not in empty))


def run_site(trial: Trial, elsewhere: Sequence[DepthDataset], folder: Path, device: Device) -> dict[str, Any]:
    name, empty, test = trial
    refuse_own_guesses([test, *elsewhere])
    model_file, results_file = folder / f"{name}.npz", folder / f"{name}.json"
    check_model_output(model_file)
    check_results(results_file, "result of this experiment", lambda saved: saved["site"].keys() == {"before", "after"})
    say(f"adapting to {name}")
    with tempfile.TemporaryDirectory() as scratch:
        job = Job([empty], Path(scratch), Settings(copies=-(-_AUGMENTED_FRAMES // len(empty))))
        for _ in progress(job.run(), "Augmenting", job.total):
            pass
        base = Model.load()
        adapted = adapt_detector(base, [DepthDataset(path) for path in with_splits([Path(scratch)])], 0, device)
    places = {"site": test} | {dataset.file.parent.name: dataset for dataset in elsewhere}
    result = {
        place: {"before": count_errors(base, dataset), "after": count_errors(adapted, dataset)}
        for place, dataset in places.items()
    }
    adapted.save(model_file)
    results_file.write_text(json.dumps(result, indent=1))
    return result
