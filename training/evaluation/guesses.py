"""Keeps a detector from being scored against labels that the depth detector made: it would agree with itself."""

from collections.abc import Iterable
from typing import Any

from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.shot import DEPTH_DETECTOR, Label


def has_own_guesses(dataset: DepthDataset) -> bool:
    return any(_is_guessed(image, dataset.people[image["id"]]) for image in dataset.images)


def refuse_own_guesses(datasets: Iterable[DepthDataset]) -> None:
    for dataset in datasets:
        if has_own_guesses(dataset):
            raise InputError(
                f"{dataset.file} holds the depth detector's own guesses, which can't score it: "
                "use labels that people or a colour network made"
            )


def _is_guessed(image: dict[str, Any], labels: list[Label]) -> bool:
    # That nobody else is in the frame is a guess too, and one that hides every miss.
    if image.get("labelled_by") == DEPTH_DETECTOR and not image.get("fully_labelled", True):
        return True
    # The first release names no maker, and had only the detector label frames with depth.
    unnamed = DEPTH_DETECTOR if "depth_file" in image else None
    return any(label.get("model_labelled") and label.get("labelled_by", unnamed) == DEPTH_DETECTOR for label in labels)
