"""Files of format 1, as the first release wrote them, from the sets that `write_dolls` makes."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from helpers import ROOT
from safetensors.torch import load_file
from scenery import augment, contents
from test_gan import CPU, assert_same_tensors, new_run, write_dolls

from depth_ped_detector.io.datasets import DepthDataset
from ped_training.gan.checkpoints import Checkpoints
from ped_training.gan.presets import choose_recipe
from ped_training.gan.trainer import train_generator
from psgan_augmentor.painting.architecture import Architecture
from psgan_augmentor.painting.cutouts import Cutout
from psgan_augmentor.painting.generator import Generator
from psgan_augmentor.painting.painter import Painter

STORED = ROOT / "tests" / "stored"
SHAPES = {
    "styled": Architecture("styled", 32, 32, 28, 28, 4, 3, guided=True, styles=2),
    "unet": Architecture("unet", 32, 32, 24, 28, 4, 3),
}
RECIPE = replace(
    choose_recipe("styled", batch=4), generator=SHAPES["styled"], judge_channels=2, features=None, rate=0.01
)
STEPS = 60


def paint(file):
    scene = np.full((60, 40, 3), 120, np.uint8)
    (person,) = Painter(file).paint(scene, [Cutout(12, 10, np.ones((28, 10), np.float32))], np.random.default_rng(0))
    return person.colours


@pytest.mark.parametrize("kind", SHAPES)
def test_a_generator_opens_whole_and_paints_what_it_did(kind):
    file = STORED / f"generator-{kind}-v1.safetensors"
    generator = Generator.load(file)
    assert generator.shape == SHAPES[kind]
    torch.testing.assert_close(generator.state_dict(), load_file(file), atol=0, rtol=0, check_dtype=False)
    painted_then = cv2.imread(str(file.with_suffix(".png")))
    assert painted_then.std() > 20
    np.testing.assert_allclose(paint(file).astype(int), painted_then, atol=6)  # some processors paint in bfloat16


def test_a_checkpoint_opens_whole_and_goes_on(tmp_path):
    dolls, folder = write_dolls(tmp_path / "dolls"), shutil.copytree(STORED / "gan-run-v1", tmp_path / "run")
    run, patches = new_run(dolls, RECIPE)
    assert Checkpoints(folder, run, patches).resume()
    assert run.done == STEPS
    assert_same_tensors(run.state(), load_file(folder / "checkpoint.safetensors"))
    train_generator([DepthDataset(dolls)], replace(RECIPE, samples=RECIPE.batch * (STEPS + 2)), folder, CPU)
    steps = [json.loads(line)["step"] for line in (folder / "losses.jsonl").read_text().splitlines()]
    assert steps == [20, 40, STEPS, STEPS + 2]


def test_an_unfinished_data_set_goes_on(tmp_path, monkeypatch):
    dolls, folder = write_dolls(tmp_path / "dolls"), shutil.copytree(STORED / "augment-run-v1", tmp_path / "run")
    manifest = folder / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"DOLLS"', json.dumps(str(dolls.resolve()))))
    first_frame = folder / "train/images/000_000000_0.png"
    written_then = first_frame.stat().st_ino
    monkeypatch.chdir(STORED)
    settings = {"people": 0, "model": "generator-unet-v1.safetensors"}
    resumed, unbroken = (augment(dolls, output, **settings) for output in (folder, tmp_path / "unbroken"))
    assert resumed["complete"]
    assert resumed["counts"] == unbroken["counts"]
    assert first_frame.stat().st_ino == written_then
    assert contents(folder).keys() == contents(tmp_path / "unbroken").keys()
    for split in ("train", "val"):
        assert DepthDataset(folder / split).coco == DepthDataset(tmp_path / "unbroken" / split).coco
