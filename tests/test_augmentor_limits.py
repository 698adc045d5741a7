"""Files that would hang the augmentor or the generator's training, or end them with a traceback."""

import json
import os
import struct

import pytest
import torch
from helpers import DEMO_BAG
from safetensors.torch import save_file
from scenery import augment
from test_gan import new_run, tiny, write_dolls

from depth_ped_detector import InputError
from ped_training.gan.checkpoints import Checkpoints
from psgan_augmentor.painting.generator import Generator

NESTED = "[" * 1_000_000


def write_header(file, text):
    save_file({"weights": torch.zeros(1)}, file, {"psgan_generator": text, "psgan_checkpoint": text})


TENSOR_FILES = {
    "pipe or a device": os.mkfifo,
    "nested too deeply": lambda file: write_header(file, NESTED),
    "[Hh]eader ?[Tt]oo ?[Ll]arge": lambda file: file.write_bytes(struct.pack("<Q", 800 * 10**9) + b"{}"),
    "list": lambda file: write_header(file, json.dumps({"version": 1, "settings": [], "architecture": []})),
}


@pytest.mark.parametrize("cause", TENSOR_FILES)
def test_generators_and_checkpoints(cause, tmp_path):
    TENSOR_FILES[cause](file := tmp_path / "checkpoint.safetensors")
    with pytest.raises(InputError, match=f"not a generator: .*{cause}"):
        Generator.load(file)
    with pytest.raises(InputError, match=f"cannot resume .*{cause}"):
        Checkpoints(tmp_path, *new_run(write_dolls(tmp_path / "dolls"), tiny("psgan"))).resume()


@pytest.mark.parametrize("name", ["manifest.json", ".journal.jsonl"])
@pytest.mark.parametrize("cause", ["pipe or a device", "nested too deeply"])
def test_manifests_and_journals(name, cause, tmp_path):
    if name != "manifest.json":
        (tmp_path / "manifest.json").write_text(json.dumps({"version": 1, "job": {}, "complete": False}))
    if cause == "pipe or a device":
        os.mkfifo(tmp_path / name)
    else:
        (tmp_path / name).write_text(NESTED + "\n")
    with pytest.raises(InputError, match=cause):
        augment(DEMO_BAG, tmp_path)


def test_a_finished_manifest_without_counts(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"version": 1, "job": {}, "complete": True}))
    with pytest.raises(InputError, match="not the augmentor's"):
        augment(DEMO_BAG, tmp_path)


def test_walkable_masks(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    (tmp_path / "huge.pgm").write_bytes(b"P5 9000 9000 255 ")
    for name, cause in (("pipe.png", "pipe or a device"), ("huge.pgm", "9000x9000 is outside the limit")):
        with pytest.raises(InputError, match=cause):
            augment(DEMO_BAG, tmp_path / "out", walkable=str(tmp_path / name))
