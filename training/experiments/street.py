"""The PS-GAN paper's experiment: does a colour detector gain from added people?"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from depth_ped_detector.console import progress, say
from depth_ped_detector.errors import InputError
from depth_ped_detector.files import replacing
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.augmenter import Augmenter
from psgan_augmentor.inputs.datasets import DatasetInput
from psgan_augmentor.painting.generator import model_digest
from psgan_augmentor.painting.painter import Painter, Paints
from psgan_augmentor.placing.picture import people_in
from psgan_augmentor.render.bodies import load_bodies
from psgan_augmentor.settings import Settings
from psgan_augmentor.shot import Shot
from psgan_augmentor.workers import in_order

from ..devices import Device
from ..evaluation.scores import Outcome, average_precision
from ..gan.presets import choose_recipe
from ..gan.trainer import train_generator
from ..outputs import check_results
from . import small_detector
from .pasting import Paster
from .small_detector import Sample

ARMS = ("real", "pix2pix", "copy-paste", "ours", "own-frames")
_AUGMENTED_FRAMES = 1000  # in each arm, beside as many real ones


@dataclass(frozen=True)
class Plan:
    train: DepthDataset
    test: DepthDataset
    people: Sequence[DepthDataset]  # what `generator` was trained on
    generator: str
    folder: Path
    steps: int
    gan_samples: int
    seeds: int
    device: Device


def run_street(plan: Plan, sizes: Sequence[int], arms: Sequence[str]) -> Iterator[tuple[int, str, list[float]]]:
    """AP50 of each seed, by number of real frames and arm. Results that are in the folder aren't made again."""
    if unknown := set(arms) - set(ARMS):
        raise InputError(f"unknown arm {min(unknown)}: choose from {', '.join(ARMS)}")
    if plan.train.file.resolve() == plan.test.file.resolve():
        raise InputError("the test set is the training set")
    test = _shots(plan.test)
    for size in dict.fromkeys(min(size, len(plan.train)) for size in sizes):
        frames = plan.train.only(*np.linspace(0, len(plan.train) - 1, size).round().astype(int))
        for arm in arms:
            file = plan.folder / f"{size}-{arm}.json"
            check_results(file, "result of this experiment", lambda saved: saved.keys() == {"setup", "ap50"})
            setup: dict[str, object] = {"steps": plan.steps, "seeds": plan.seeds, "gan_samples": plan.gan_samples}
            setup |= {
                "files": [str(d.file) for d in (plan.train, plan.test, *plan.people)],
                "generator": model_digest(plan.generator),
            }
            if not (file.exists() and file.stat().st_size) or json.loads(file.read_bytes())["setup"] != setup:
                say(f"{size} frames, {arm}")
                samples = _samples(_shots(frames), _painter(arm, plan, frames))
                scores = [_score(samples, test, seed, plan) for seed in progress(range(plan.seeds), "Training")]
                with replacing(file) as draft:
                    draft.write_text(json.dumps({"setup": setup, "ap50": scores}))
            yield size, arm, json.loads(file.read_bytes())["ap50"]


def _shots(dataset: DepthDataset) -> list[Shot]:
    shots = [
        shot for shot in DatasetInput(dataset, "", Settings(depth_topic="none"), ["person"]) if isinstance(shot, Shot)
    ]
    return [replace(shot, labels=people_in(shot.labels or [])) for shot in shots]


def _painter(arm: str, plan: Plan, frames: DepthDataset) -> Paints | None:
    def trained(name: str, variant: str, datasets: Sequence[DepthDataset]) -> Painter:
        recipe = choose_recipe("compact", variant, samples=plan.gan_samples)
        return Painter(train_generator(datasets, recipe, plan.folder / name, plan.device))

    makers: dict[str, Callable[[], Paints | None]] = {
        "real": lambda: None,
        "pix2pix": lambda: trained("pix2pix", "pix2pix", plan.people),
        "copy-paste": lambda: Paster(plan.people),
        "ours": lambda: Painter(plan.generator),
        "own-frames": lambda: trained(f"psgan-{len(frames)}", "psgan", [frames]),
    }
    return makers[arm]()


def _samples(shots: list[Shot], painter: Paints | None) -> list[Sample]:
    real, copies = [Sample.of(shot) for shot in shots], -(-_AUGMENTED_FRAMES // len(shots))
    if painter is None:
        return real
    load_bodies()
    augmenter = Augmenter(Settings(), painter)
    tasks = [replace(shot, key=(0, index, copy)) for index, shot in enumerate(shots) for copy in range(copies)]
    added = in_order(lambda shot: Sample.of(augmenter.augment(shot)), tasks, 0, "")
    return real * copies + list(progress(added, "Augmenting", len(tasks)))


def _score(samples: list[Sample], test: list[Shot], seed: int, plan: Plan) -> float:
    network = small_detector.train(samples, plan.steps, seed, plan.device)
    return average_precision([Outcome(plan.test, shot.labels or [], network.detect(shot)) for shot in test])[0]
