"""The training loop, and what it leaves in its folder."""

import json
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import torch

from depth_ped_detector.console import progress, say
from depth_ped_detector.errors import InputError
from depth_ped_detector.files import DRAFT_PREFIX, parse_json, replacing
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.pictures import write_image
from psgan_augmentor.painting.generator import FILE_NAME, Generator

from ..devices import Device
from ..outputs import check_output
from .checkpoints import Checkpoints
from .objective import Losses, compose
from .patches import cut_patches
from .presets import Recipe
from .run import Run

LOG_NAME = "losses.jsonl"
CHECKPOINT_S = 120.0
_LOG_STEPS, _PREVIEWS = 20, 12


def train_generator(
    datasets: Sequence[DepthDataset], recipe: Recipe, folder: Path, device: Device, checkpoint_s: float = CHECKPOINT_S
) -> Generator:
    """Resumes where `folder` holds a checkpoint of the same run."""
    if folder.exists() and any(folder.iterdir()) and not (folder / LOG_NAME).exists():
        raise InputError(f"{folder} holds other files: choose a new folder")
    check_output(folder / LOG_NAME, "log of losses", _is_log)
    check_output(folder / FILE_NAME, "generator", lambda file: bool(Generator.load(file)))
    patches = cut_patches(datasets, recipe)
    run, leads = Run(recipe, patches, device), device.rank == 0
    checkpoints = Checkpoints(folder, run, patches)
    if checkpoints.resume():
        say(f"resuming at step {run.done} of {run.steps}")
    elif (folder / FILE_NAME).exists():
        raise InputError(f"{folder} holds a generator but no checkpoint to go on from: choose a new folder")
    if leads:
        _rewind_log(folder / LOG_NAME, run.done)
        for draft in folder.glob(f"{DRAFT_PREFIX}*"):  # half a checkpoint, from a kill
            shutil.rmtree(draft)

    saved_at, steps = time.monotonic(), range(run.done, run.steps)
    for _ in progress(steps, "Training") if leads else steps:
        losses = run.advance()
        if run.done % _LOG_STEPS and run.done < run.steps:
            continue
        _log(folder / LOG_NAME, run, losses)
        due = torch.tensor(time.monotonic() - saved_at, device=device.handle)
        if device.gather(due).max() >= checkpoint_s and run.done < run.steps:
            _save(checkpoints, run, folder)
            saved_at = time.monotonic()
    _save(checkpoints, run, folder)
    return run.generator()


def _is_log(file: Path) -> bool:
    *lines, unfinished = file.read_text().split("\n")
    return all({"step", "L1"} <= parse_json(line).keys() for line in lines) and bool(lines or '"step"' in unfinished)


def _rewind_log(log: Path, step: int) -> None:
    """Drops the lines that a killed run wrote after its last checkpoint."""
    log.parent.mkdir(parents=True, exist_ok=True)
    log.touch()
    lines = [line for line in log.read_text().splitlines(keepends=True) if line.endswith("}\n")]
    with replacing(log) as draft:
        draft.write_text("".join(line for line in lines if json.loads(line)["step"] <= step))


def _log(log: Path, run: Run, losses: Losses) -> None:
    values = run.device.gather(torch.stack(list(losses.values()))).mean(0)
    if not values.isfinite().all():
        raise InputError(f"training diverged at step {run.done}; the last checkpoint is intact. Try another --seed")
    if run.device.rank == 0:
        line = {"step": run.done} | {name: round(value, 4) for name, value in zip(losses, values.tolist(), strict=True)}
        with log.open("a") as file:
            print(json.dumps(line), file=file)


def _save(checkpoints: Checkpoints, run: Run, folder: Path) -> None:
    checkpoints.save()
    if run.device.rank == 0:
        generator = run.generator()
        generator.save(folder / FILE_NAME)
        torch.manual_seed(0)  # the same people on every sheet
        batches = [run.batches.draw() for _ in range(-(-_PREVIEWS // run.recipe.batch))]
        pairs = torch.cat([torch.cat([b.real, compose(generator, b, b.style)], 2) for b in batches])[:_PREVIEWS]
        sheet = (torch.cat(list(pairs), 2).permute(1, 2, 0) * 127.5 + 128).byte().cpu().numpy()
        (folder / "previews").mkdir(exist_ok=True)
        write_image(folder / "previews" / f"{run.done:08}.jpg", sheet)
