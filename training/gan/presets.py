"""What to train, and how."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.painting.architecture import Architecture


@dataclass(frozen=True)
class Recipe:
    generator: Architecture
    samples: int
    batch: int  # in each process
    judge_channels: int  # of each discriminator's first layer
    rate: float = 2e-4
    betas: tuple[float, float] = (0.5, 0.999)
    seed: int = 0
    shortest_source: int = 70  # the paper's filter, in the data set's own pixels
    l1: float = 100.0
    # The paper's losses.
    background_loss: str = "least squares"
    person_loss: str | None = "log"
    pyramid: bool = True
    # Beyond the paper.
    augment: bool = False  # warps and relights the people, and disturbs what the discriminators see
    averaging: float = 0.0  # the share of the run that the saved weights average over
    features: str | None = None  # a pretrained ResNet, for a perceptual loss and a discriminator
    base: str | None = None  # a generator to go on from


PRESETS = {
    "paper": Recipe(Architecture("unet", 256, 256, 70, 200, 64, 8), samples=200 * 1200, batch=1, judge_channels=64),
    "compact": Recipe(Architecture("unet", 96, 64, 56, 80, 16, 5), samples=200_000, batch=16, judge_channels=8),
    "styled": Recipe(
        Architecture("styled", 160, 96, 146, 146, 32, 5, guided=True, styles=32),
        samples=64_000,
        batch=16,
        judge_channels=32,
        rate=6e-4,
        betas=(0.0, 0.99),
        shortest_source=110,
        l1=4.0,
        augment=True,
        averaging=0.04,
        features="microsoft/resnet-18",
    ),
}
VARIANTS: dict[str, dict[str, Any]] = {
    "psgan": {},
    "pix2pix": {"person_loss": None},
    "A": {"pyramid": False},
    "B": {"person_loss": "least squares"},
    "C": {"background_loss": "log"},
    "shape": {},
}


def best_preset(datasets: Sequence[DepthDataset], variant: str | None, known: Architecture | None) -> str:
    """`known` is the shape of a generator that the run must go on from."""
    if known:
        for name, recipe in PRESETS.items():
            if replace(recipe.generator, guided=known.guided, one_at_a_time=known.one_at_a_time) == known:
                return name
        raise InputError(f"no preset has a generator of the shape {known}")
    labels = [label for dataset in datasets for people in dataset.people.values() for label in people]
    has_mask = [bool(label.get("segmentation")) for label in labels if not label["iscrowd"]]
    return "styled" if variant is None and 2 * sum(has_mask) > len(has_mask) else "compact"


def choose_recipe(preset: str, variant: str | None = None, **changes: Any) -> Recipe:
    """Changes that are None keep the preset's value."""
    if preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}: choose from {', '.join(PRESETS)}")
    recipe = PRESETS[preset]
    if variant is not None:
        if variant not in VARIANTS:
            raise InputError(f"unknown variant {variant!r}: choose from {', '.join(VARIANTS)}")
        if recipe.generator.kind != "unet":
            raise InputError("variants belong to the paper's model: add --preset paper or --preset compact")
        recipe = replace(recipe, generator=replace(recipe.generator, guided=variant == "shape"), **VARIANTS[variant])
    recipe = replace(recipe, **{name: value for name, value in changes.items() if value is not None})
    if recipe.generator.kind == "styled" and recipe.batch < 4:
        raise InputError("the styled preset needs a batch of at least 4: raise --batch, or add --preset compact")
    return replace(recipe, generator=replace(recipe.generator, one_at_a_time=recipe.batch == 1))
