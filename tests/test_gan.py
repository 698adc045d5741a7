import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from helpers import assert_one_line_error, command, free_port
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file
from torch.nn import functional

from depth_ped_detector import InputError
from depth_ped_detector.io.datasets import DepthDataset
from ped_training.devices import Device
from ped_training.evaluation.generators import kernel_distance
from ped_training.gan.checkpoints import Checkpoints
from ped_training.gan.discriminators import PersonDiscriminator, Pool, background_discriminator, crop_boxes
from ped_training.gan.patches import cut_patches
from ped_training.gan.people import whole_people
from ped_training.gan.presets import PRESETS, VARIANTS, best_preset, choose_recipe
from ped_training.gan.run import Run
from ped_training.gan.trainer import train_generator
from psgan_augmentor.painting.cutouts import Cutout
from psgan_augmentor.painting.generator import Generator
from psgan_augmentor.painting.painter import Painter

CPU = Device.named("cpu")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA"))]


def write_dolls(folder, extra=()):
    """Figures in red tops and blue trousers, with polygon masks, in images smaller than a patch."""
    (folder / "images").mkdir(parents=True)
    rng, images, labels = np.random.default_rng(0), [], []
    for index in range(12):
        picture = np.full((170, 110, 3), rng.integers(90, 160, 3), np.uint8)
        left, top, width, height = rng.integers((10, 5, 30, 115), (40, 15, 55, 150)).tolist()
        picture[top : top + height, left : left + width] = (220, 40, 30)
        picture[top : top + height // 2, left : left + width] = (30, 40, 220)
        cv2.imwrite(str(folder / "images" / f"{index}.png"), picture)
        outline = [left, top, left + width, top, left + width, top + height, left, top + height]
        images.append({"id": index, "file_name": f"{index}.png", "width": 110, "height": 170})
        labels.append({"image_id": index, "bbox": [left, top, width, height], "segmentation": [outline]})
    labels = [{"id": number, "category_id": 1, **label} for number, label in enumerate([*labels, *extra])]
    (folder / "annotations.json").write_text(json.dumps({"images": images, "annotations": labels}))
    return folder


@pytest.fixture(scope="module")
def dolls(tmp_path_factory):
    return write_dolls(tmp_path_factory.mktemp("dolls"))


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    from transformers import ResNetConfig, ResNetModel

    config = ResNetConfig(embedding_size=8, hidden_sizes=[8, 8, 8], depths=[1, 1, 1], layer_type="basic")
    ResNetModel(config).save_pretrained(folder := tmp_path_factory.mktemp("resnet"))
    return str(folder)


def tiny(variant, features=None, **changes):
    recipe = choose_recipe(*(("styled", None) if variant == "styled" else ("compact", variant)), batch=4)
    shape = replace(recipe.generator, height=64, width=64, shortest=48, tallest=56, channels=8, levels=5)
    return replace(recipe, **{"generator": shape, "judge_channels": 4, "features": features} | changes)


def new_run(dolls, recipe, device=CPU):
    return Run(recipe, patches := cut_patches([DepthDataset(dolls)], recipe), device), patches


def test_the_paper_preset_is_the_papers():
    recipe = choose_recipe("paper")
    with torch.device("meta"):
        generator = Generator(recipe.generator)
    assert sum(weights.numel() for weights in generator.parameters()) == 54_413_955  # pix2pix's U-Net
    assert [module.p for module in generator.modules() if isinstance(module, torch.nn.Dropout)] == [0.5] * 3
    assert (recipe.batch, recipe.rate, recipe.betas, recipe.l1) == (1, 2e-4, (0.5, 0.999), 100)
    pair = torch.randn(1, 6, 256, 256, requires_grad=True)
    background_discriminator(2).eval()(pair)[0, 0, 15, 15].backward()
    assert pair.grad[0].abs().sum((0, 1)).count_nonzero() == 70


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 40)), min_size=1, max_size=4))
def test_a_batch_of_mixed_crops_equals_the_crops_one_by_one(sizes):
    torch.manual_seed(0)
    judge, images, region = (
        PersonDiscriminator(2),
        torch.randn(len(sizes), 3, 70, 50),
        torch.zeros(len(sizes), 1, 70, 50),
    )
    for index, (height, width) in enumerate(sizes):
        region[index, 0, 7 : 7 + height, 3 : 3 + width] = 1
    crops = [
        functional.pad(image[None, :, 7 : 7 + h, 3 : 3 + w], (0, max(10 - w, 0), 0, max(10 - h, 0)))
        for image, (h, w) in zip(images, sizes, strict=True)
    ]
    for index, convolution in enumerate(judge.convolutions):
        crops = [convolution(crop) for crop in crops]
        if 0 < index < 4:
            pixels = torch.cat([crop.flatten(2) for crop in crops], 2)[..., None]
            variance, mean = torch.var_mean(pixels, (0, 2, 3), correction=0, keepdim=True)
            crops = [(crop - mean) / (variance + 1e-8).sqrt() for crop in crops]
        crops = [functional.leaky_relu(crop, 0.2) if index < 4 else crop for crop in crops]
    expected = [torch.cat([functional.adaptive_max_pool2d(c, bins).flatten() for bins in (1, 2, 4)]) for c in crops]
    scores, _ = judge(*crop_boxes(images, region))
    torch.testing.assert_close(scores, torch.stack(expected), atol=1e-3, rtol=1e-3)


def test_the_pool_fills_and_then_returns_old_fakes_half_the_time():
    torch.manual_seed(0)
    pool = Pool(50, 1, 1)
    shown = np.array([pool(torch.full((1, 6, 1, 1), float(step)))[0, 0].item() for step in range(450)])
    assert (shown[:50] == np.arange(50)).all()
    assert 0.4 < (shown[50:] < np.arange(50, 450)).mean() < 0.6


def reached(loss, networks):
    def moves(network):
        gradients = torch.autograd.grad(loss, list(network.parameters()), retain_graph=True, allow_unused=True)
        return any(gradient is not None and gradient.any() for gradient in gradients)

    return {name for name, network in networks.items() if moves(network)}


@pytest.mark.parametrize("variant", [*VARIANTS, "styled"])
def test_each_loss_trains_the_right_network_and_no_other(dolls, resnet, variant, monkeypatch):
    run, _ = new_run(dolls, tiny(variant, resnet))
    objective, found, descend = run.objective, {}, run._descend
    networks = {**objective.artists, **objective.judges}

    def watching(team, losses):
        trainable = {name: n for name, n in networks.items() if next(n.parameters()).requires_grad}
        found.update({name: reached(loss, trainable) for name, loss in losses.items()})
        before = {name: next(network.parameters()).clone() for name, network in networks.items()}
        descend(team, losses)
        changed = {name for name, n in networks.items() if not torch.equal(before[name], next(n.parameters()))}
        assert changed == set(getattr(objective, team))

    monkeypatch.setattr(run, "_descend", watching)
    run.advance()
    if variant == "styled":
        expected = dict.fromkeys(("G_pixels", "G_features", "L1", "perceptual", "style"), frozenset(objective.artists))
        expected |= {"D_pixels": {"pixels"}, "D_features": {"stage0", "stage1", "stage2"}}
    else:
        expected = {"D_b": {"background"}, "G_b": {"generator"}, "L1": {"generator"}}
        expected |= {} if variant == "pix2pix" else {"D_p": {"person"}, "G_p": {"generator"}}
    assert found == expected


@pytest.mark.parametrize(
    ("variant", "background", "person"), [("psgan", 0.5, np.log(2)), ("B", 0.5, 0.5), ("C", np.log(2), np.log(2))]
)
def test_the_variants_use_the_papers_losses(dolls, variant, background, person):
    run, _ = new_run(dolls, tiny(variant))
    for weights in run.objective.judges.parameters():  # every score is then 0
        torch.nn.init.zeros_(weights)
    batch = run.batches.draw()
    losses = run.objective.judge_losses(batch, batch.real)
    assert (losses["D_b"].item(), losses["D_p"].item()) == pytest.approx((background, person))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("variant", ["psgan", "styled"])
def test_a_short_run_learns_to_dress_its_people(dolls, tmp_path, variant, device):
    recipe = tiny(variant, samples=4 * 160, rate=2e-3, l1=100.0)
    train_generator([DepthDataset(dolls)], recipe, tmp_path, Device.named(device))
    person = Cutout(40, 10, np.ones((120, 40), np.float32))
    people = Painter(tmp_path).paint(np.full((140, 120, 3), 120, np.uint8), [person] * 16, np.random.default_rng(0))
    colours = np.mean([painted.colours for painted in people], axis=0)
    top, trousers = (colours[rows, 8:-8].mean((0, 1)) for rows in (slice(10, 45), slice(75, 110)))
    assert top[2] > top[0] + 60
    assert trousers[0] > trousers[2] + 60
    assert len(list((tmp_path / "previews").iterdir())) == 1


def assert_same_tensors(first, second):
    assert first.keys() == second.keys()
    assert [name for name in first if not torch.equal(first[name], second[name])] == []


@pytest.mark.parametrize("variant", ["psgan", "styled"])
def test_a_resumed_run_equals_an_unbroken_one(dolls, resnet, tmp_path, variant):
    recipe = tiny(variant, resnet, samples=4 * 18)
    unbroken, patches = new_run(dolls, recipe)
    for step in range(18):
        unbroken.advance()
        if step == 13:  # with the pool full
            Checkpoints(tmp_path, unbroken, patches).save()
    resumed, _ = new_run(dolls, recipe)
    assert Checkpoints(tmp_path, resumed, patches).resume()
    while resumed.done < 18:
        resumed.advance()
    assert_same_tensors(resumed.state(), unbroken.state())
    with pytest.raises(InputError, match="seed was 0"):
        Checkpoints(tmp_path, new_run(dolls, replace(recipe, seed=1))[0], patches).resume()


@pytest.mark.parametrize("variant", ["psgan", "styled"])
def test_a_base_waits_for_its_discriminators_and_then_learns(dolls, tmp_path, variant):
    recipe = tiny(variant, samples=4 * 8, base=str(tmp_path / "base.safetensors"))
    Generator(recipe.generator).save(Path(recipe.base))
    base, (run, _) = list(Generator.load(recipe.base).parameters()), new_run(dolls, recipe)
    for is_same in (True, True, False):
        run.advance()
        assert all(map(torch.equal, run.generator().parameters(), base)) == is_same
    with pytest.raises(InputError, match="another preset"):
        new_run(dolls, replace(recipe, base="default"))


def test_the_default_preset_suits_the_data_or_the_generator_that_it_goes_on_from(dolls, tmp_path):
    masked = [DepthDataset(dolls)]
    boxed = [DepthDataset(write_dolls(tmp_path, [{"image_id": 0, "bbox": [70, 5, 30, 100]}] * 13))]
    assert [best_preset(data, None, None) for data in (masked, boxed)] == ["styled", "compact"]
    assert best_preset(masked, "A", None) == "compact"
    assert best_preset(boxed, None, Generator.load().shape) == "styled"
    assert best_preset(masked, None, choose_recipe("paper").generator) == "paper"


def test_two_processes_that_are_killed_end_as_if_they_were_not(dolls, tmp_path):
    import psutil

    def start(name):
        arguments = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}", "-m"]
        arguments += ["ped_training", "gan", dolls, "-o", tmp_path / name, "--device=cpu", "--checkpoint-seconds=0"]
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
        torchrun = Path(sys.executable).with_name("torchrun")
        return subprocess.Popen(
            [torchrun, *arguments, "--preset=compact", "--samples=160", "--batch=2"], env=environment
        )

    killed = start("broken")
    while not (tmp_path / "broken/checkpoint.safetensors").exists():
        assert killed.poll() is None
        time.sleep(0.05)
    for process in [psutil.Process(killed.pid), *psutil.Process(killed.pid).children(recursive=True)]:
        process.kill()
    killed.wait()
    assert '"step": 40' not in (tmp_path / "broken/losses.jsonl").read_text()
    assert [start(name).wait() for name in ("broken", "whole")] == [0, 0]
    broken, whole = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("broken", "whole"))
    assert_same_tensors(broken, whole)
    assert not torch.equal(*whole["pool/images"])  # each process saw its own people
    assert (tmp_path / "broken/losses.jsonl").read_text() == (tmp_path / "whole/losses.jsonl").read_text()


def test_small_hidden_and_cut_off_people_are_left_out(tmp_path, capsys):
    faults = [{"bbox": [70, 5, 24, 100]}, {"bbox": [70, 5, 30, 69]}, {"bbox": [80, 5, 30, 100]}]
    faults += [{"bbox": [75, 5, 30, 100], "visibility": "0.5"}, {"bbox": [75, 5, 30, 100], "iscrowd": 1}]
    dataset = DepthDataset(write_dolls(tmp_path, [{"image_id": 0, **fault} for fault in faults]))
    assert len(whole_people([dataset], 70)) == 12
    assert "kept 12 of 17 people; left out: 2 under 25x70 px, 1 cut off, 1 hidden" in capsys.readouterr().err


def test_a_generator_file_keeps_its_architecture_and_damage_is_named(tmp_path):
    generator = Generator(tiny("shape").generator)
    generator.save(file := tmp_path / "g.safetensors")
    loaded = Generator.load(file)
    assert loaded.shape == generator.shape
    torch.testing.assert_close(loaded.state_dict(), generator.state_dict(), atol=1e-3, rtol=0)
    whole = file.read_bytes()
    for data, cause in ((whole[:-9], "damaged"), (whole.replace(b'version\\": 1', b'version\\": 7'), "version 7")):
        file.write_bytes(data)
        with pytest.raises(InputError, match=cause):
            Generator.load(file)


def test_the_shipped_generator_paints_varied_people_in_the_scenes_light():
    painter, people = Painter(), [Cutout(60, 20, np.pad(np.ones((140, 40), np.float32), 3))] * 24
    scene = cv2.resize(np.random.default_rng(0).integers(60, 255, (6, 6, 3), np.uint8), (160, 200))
    bright, dark = (
        np.array(
            [person.colours[5:-5, 5:-5].mean() for person in painter.paint(image, people, np.random.default_rng(0))]
        )
        for image in (scene, scene // 3)
    )
    assert painter.shape == PRESETS["styled"].generator
    assert dark.mean() < 0.7 * bright.mean()
    assert bright.std() > 10


def test_kid_is_zero_for_one_distribution_and_grows_with_a_shift():
    first, second = np.random.default_rng(0).normal(size=(2, 600, 16))
    assert abs(kernel_distance(first, second)) < 0.03
    assert kernel_distance(first, second + 0.5) > 0.5


def test_bad_input_gets_one_line(dolls, tmp_path):
    assert_one_line_error(command("ped-train", "gan", dolls, "-o", tmp_path, "--variant", "D"), "pix2pix")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        train_generator([DepthDataset(dolls)], tiny("psgan"), tmp_path, CPU)
