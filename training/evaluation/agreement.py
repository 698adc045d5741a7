"""Scoring against labels that a model made: which frames can serve, and the disagreements to look at."""

import json
from collections.abc import Sequence
from pathlib import Path

from depth_ped_detector import Detector
from depth_ped_detector.console import printable, say
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.settings import Settings
from psgan_augmentor.shot import COLOUR_NETWORK, CORRECTION

from ..labelling.disagreements import find_disagreements
from ..outputs import check_results
from .guesses import has_own_guesses

FILE, FORMAT_VERSION, _VERSION_KEY = "disagreements.json", 1, "disagreements_version"
_PRINTED = 15


def _count(datasets: Sequence[DepthDataset], maker: str) -> int:
    return sum(image.get("labelled_by") == maker for dataset in datasets for image in dataset.images)


def scorable(dataset: DepthDataset) -> DepthDataset:
    """Of a set with the detector's own guesses, the frames that were corrected, if any were."""
    corrected = [index for index, image in enumerate(dataset.images) if image.get("labelled_by") == CORRECTION]
    if not corrected or not has_own_guesses(dataset):
        return dataset
    say(f"scoring only the {len(corrected)} corrected frames of {dataset.file}")
    return dataset.only(*corrected)


def has_made_labels(datasets: Sequence[DepthDataset]) -> bool:
    return bool(_count(datasets, COLOUR_NETWORK) or _count(datasets, CORRECTION))


def check_list(folder: Path) -> None:
    check_results(folder / FILE, "list of disagreements", lambda saved: _VERSION_KEY in saved)


def list_disagreements(
    datasets: Sequence[DepthDataset], sequences: Sequence[str], settings: Settings, folder: Path
) -> None:
    detector, threshold = Detector(settings.model, 0, classifier=settings.classifier), settings.min_score
    found = [
        (each, dataset) for dataset in datasets for each in find_disagreements(dataset, detector, threshold, threshold)
    ]
    rows = [each.figures(dataset) for each, dataset in sorted(found, key=lambda pair: -pair[0].weight)]
    rows = [row for row in rows if not sequences or row["sequence"] in sequences]
    coloured, corrected = _count(datasets, COLOUR_NETWORK), _count(datasets, CORRECTION)
    counts = {"model_labelled_frames": coloured, "corrected_frames": corrected}
    (folder / FILE).write_text(json.dumps({_VERSION_KEY: FORMAT_VERSION, **counts, "disagreements": rows}, indent=1))
    print(f"\n{coloured} frames are model-labelled by a colour network, and {corrected} are corrected.")
    print(f"Either side may be wrong in these {len(rows)} disagreements. {folder / FILE} has them all.")
    for row in rows[:_PRINTED]:
        facts = f"score {row['score']:.2f}, {row['distance_m']:.1f} m away, at {row['stamp'] or 0:.1f} s"
        print(f"{row['kind']:11}{printable(facts + ': ' + row['picture'])}")
