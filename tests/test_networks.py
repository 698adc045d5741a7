import shutil
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT

from depth_ped_detector import InputError
from depth_ped_detector.detect.windows import CODE_CHANNELS
from ped_training.fitting.checkpoints import Checkpoint
from ped_training.fitting.descent import Descent
from ped_training.fitting.muon import Muon
from ped_training.fitting.networks import REFINER, SCREEN, VERIFIER, build_network, export_network, import_network


@pytest.mark.parametrize(("shape", "width"), [(SCREEN, 32), (VERIFIER, 32), (REFINER, 48)])
def test_an_exported_network_equals_torchs(shape, width):
    torch.manual_seed(0)
    network, patches = build_network(shape), np.random.default_rng(0).integers(0, 256, (31, 48, width), np.uint8)
    inputs = torch.from_numpy(CODE_CHANNELS[patches]).permute(0, 3, 1, 2)
    for _ in range(30):  # so that batch norm has something to fold
        network(inputs)
    exported, expected = export_network(network), network.eval()(inputs).flatten(1).detach()
    np.testing.assert_allclose(import_network(exported)(inputs).flatten(1).detach(), expected, atol=1e-4)
    np.testing.assert_allclose(exported(patches), expected, atol=0.06)  # in bytes


def test_muon_equals_torchs():
    torch.manual_seed(0)
    ours = torch.nn.Parameter(torch.randn(8, 5, 3, 3))
    theirs, start = torch.nn.Parameter(ours.detach().flatten(1).clone()), ours.detach().flatten(1).clone()
    optimisers = [Muon([ours], 0.1, 0.02), torch.optim.Muon([theirs], 0.1, 0.02, momentum=0.9, ns_steps=4)]
    for _ in range(3):
        ours.grad = torch.randn_like(ours)
        theirs.grad = ours.grad.flatten(1).clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours.flatten(1) - theirs).norm() < 0.05 * (theirs - start).norm()  # torch's rounds to bfloat16


def train(checkpoint, steps=None):
    """A network whose loss depends on the step alone. With `steps`, it is killed after so many."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 2), torch.nn.Conv2d(4, 1, 1))
    network.to(memory_format=torch.channels_last)
    descent, taken = Descent(network, 12, filters=[network[0].weight]), []
    for step in islice(checkpoint.steps("a network", descent), steps):
        descent.step((network(torch.arange(27.0).view(1, 3, 3, 3).mul(step).sin()) - 1).square().mean())
        taken.append(step)
    return taken, network.state_dict()


def test_killed_training_goes_on_to_the_same_weights(tmp_path):
    file = tmp_path / "run.checkpoint"
    train(Checkpoint(file, every_seconds=0), steps=6)
    taken, weights = train(Checkpoint(file))
    assert taken == list(range(5, 12))  # the sixth step was not saved yet
    torch.testing.assert_close(weights, train(Checkpoint())[1])
    assert train(Checkpoint(file))[0] == []


def test_a_stored_checkpoint_goes_on(tmp_path):
    taken, weights = train(Checkpoint(Path(shutil.copy(ROOT / "tests/stored/detector-v1.checkpoint", tmp_path))))
    assert taken == list(range(5, 12))
    torch.testing.assert_close(weights, train(Checkpoint())[1], atol=1e-4, rtol=0)


def test_a_damaged_checkpoint_is_refused_by_name(tmp_path):
    (file := tmp_path / "run.checkpoint").write_bytes(b"half a file")
    with pytest.raises(InputError, match=r"cannot resume from .*run\.checkpoint"):
        Checkpoint(file)
