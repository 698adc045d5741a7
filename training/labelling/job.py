"""Recordings in, a depth data set with model-made labels out."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from depth_ped_detector import Detector
from depth_ped_detector.console import progress, say
from depth_ped_detector.errors import InputError
from depth_ped_detector.files import DRAFT_PREFIX
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.finding.pictures import PictureFinder
from psgan_augmentor.outputs.formats import encode
from psgan_augmentor.shot import Shot
from psgan_augmentor.workers import in_order

from ..evaluation.matching import corners, overlaps
from ..simulation.writing import Record, write_index
from .colour import is_lit, with_colour_labels
from .footage import Footage, Stance, evenly
from .hindsight import Hindsight, with_hindsight_labels
from .review import FOLDER as REVIEW
from .review import write_review
from .settings import NO_FINDER, LabelSettings

DESCRIPTION = "Frames of recordings, model-labelled by ped-train label"
_TRACKING_HZ = 15
_SURE_SCORE, _FEWEST_WITNESSES, _SAME_PERSON = 0.97, 3, 0.3


def check_new_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty: choose a new folder")


def label_recordings(paths: Sequence[Path], folder: Path, settings: LabelSettings, needs_colour: bool) -> DepthDataset:
    """The folder appears only once it is whole."""
    check_new_folder(folder)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a recording is named twice")
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    names = [path.resolve().name for path in paths]
    with tempfile.TemporaryDirectory(dir=folder.resolve().parent, prefix=DRAFT_PREFIX) as scratch:
        job, records = _Job(Path(scratch) / "set", settings), []
        for number, (path, name) in enumerate(zip(paths, names, strict=True)):
            with Footage(path, f"{name}-{number}" if names.count(name) > 1 else name, settings) as footage:
                records += job.label(footage, number, needs_colour)
        numbered = (({"id": number, **image}, labels) for number, (image, labels) in enumerate(records, 1))
        write_index(job.folder, numbered, DESCRIPTION)
        detector = Detector(settings.detector.model, min_score=0)
        write_review(DepthDataset(job.folder), detector, settings.labeller.review)
        job.folder.replace(folder.resolve())
    people = sum(not label["iscrowd"] for _, labels in records for label in labels)
    say(f"{folder} holds {len(records)} frames with {people} model-labelled people, and {REVIEW}/ to correct them")
    return DepthDataset(folder)


class _Job:
    def __init__(self, folder: Path, settings: LabelSettings) -> None:
        self.folder, self._settings = folder, settings.labeller
        self._detector = Detector(settings.detector.model, noiseless=settings.detector.noiseless)

    @cached_property
    def _finder(self) -> PictureFinder:
        return PictureFinder(self._settings.finder)

    def label(self, footage: Footage, number: int, needs_colour: bool) -> list[Record]:
        records, problem = self._by_colour(footage, number)
        if not problem:
            return records
        if needs_colour:
            raise InputError(
                f"no colour network can label {footage.path}, because {problem}. "
                "Run ped-train label, correct some frames, and score that folder"
            )
        say(f"labelling {footage.path} by motion and hindsight, because {problem}")
        for image, _ in records:
            for name in ("file_name", "depth_file"):
                (self.folder / image[name]).unlink()
        return [self._write(shot, number) for shot in self._by_hindsight(footage)]

    def _by_colour(self, footage: Footage, number: int) -> tuple[list[Record], str]:
        """And why they can't be trusted, if so."""
        if self._settings.finder == NO_FINDER:
            return [], "--finder is none"
        if not footage.topics.intensity:
            return [], "it has no pictures on the depth's pixels"
        numbers = evenly(len(footage), self._settings.frames)
        reports = progress(footage.reports(numbers, with_pictures=True), "Labelling by colour", len(numbers))
        shots = (footage.shot(each, report.frame, Stance.of(report))[0] for each, report in reports)
        lit = (shot for shot in shots if is_lit(shot.picture))
        records, confirmed = [], []
        is_grey = False
        for shot in in_order(partial(with_colour_labels, self._finder), lit, workers=0, ray_address=""):
            records.append(self._write(shot, number))
            if _is_grey(shot):
                is_grey = True
                confirmed += self._confirmations(shot)
        if len(records) < len(numbers) / 2:
            return records, f"only {len(records)} of {len(numbers)} frames have sound depth and a picture that is lit"
        # Infrared may hold a projector's dots, in which the network would see nobody.
        if is_grey and sum(confirmed) < max(len(confirmed) / 2, _FEWEST_WITNESSES):
            return records, f"its pictures are grey, and show {sum(confirmed)} of the {len(confirmed)} clearest people"
        return records, ""

    def _confirmations(self, shot: Shot) -> list[bool]:
        """For each person of whom the detector is sure: whether the colour network saw them."""
        assert shot.depth is not None and shot.camera and shot.labels is not None
        people = self._detector.detect(shot.depth, shot.camera)
        seen = corners([label["bbox"] for label in shot.labels if not label["iscrowd"]])
        return (overlaps(corners(people.boxes[people.scores >= _SURE_SCORE]), seen) > _SAME_PERSON).any(1).tolist()

    def _by_hindsight(self, footage: Footage) -> Iterator[Shot]:
        """Up to half of the frames are those in which somebody was missed."""
        numbers = range(0, len(footage), max(math.floor(footage.rate() / _TRACKING_HZ + 0.1), 1))
        hindsight, stances = Hindsight(), {}
        for number, report in progress(footage.reports(numbers, with_pictures=False), "Tracking", len(numbers)):
            hindsight.add(number, report)
            stances[number] = Stance.of(report)
        missed = hindsight.missed()
        chosen = _some(sorted(missed), self._settings.frames // 2)
        chosen += _some(sorted(stances.keys() - chosen), self._settings.frames - len(chosen))
        for number, frame in progress(footage.frames(chosen, with_pictures=True), "Labelling", len(chosen)):
            shot, pose = footage.shot(number, frame, stances[number])
            yield with_hindsight_labels(self._detector, shot, pose, missed.get(number, []))

    def _write(self, shot: Shot, number: int) -> Record:
        encoded = encode(replace(shot, key=(number, shot.record["frame"], 0), split="."), "coco", with_preview=False)
        for name, data in encoded.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(data)
        return encoded.record, encoded.labels


def _is_grey(shot: Shot) -> bool:
    """Some drivers send infrared in three equal channels."""
    assert shot.picture is not None
    return shot.picture.ndim == 2 or bool((shot.picture[..., 0] == shot.picture[..., 2]).all())


def _some(numbers: list[int], most: int) -> list[int]:
    return [numbers[index] for index in evenly(len(numbers), most)]
