import numpy as np
import pytest
import torch

from depth_ped_detector.detect.windows import CODE_CHANNELS
from ped_training.fitting.networks import SCREEN, VERIFIER, build_network, export_network


@pytest.mark.parametrize("shape", [SCREEN, VERIFIER])
def test_an_exported_network_equals_torchs(shape):
    torch.manual_seed(0)
    network, patches = build_network(shape), np.random.default_rng(0).integers(0, 256, (31, 48, 32), np.uint8)
    inputs = torch.from_numpy(CODE_CHANNELS[patches]).permute(0, 3, 1, 2)
    for _ in range(30):  # so that batch norm has something to fold
        network(inputs)
    np.testing.assert_allclose(export_network(network)(patches), network(inputs).flatten(1).detach(), atol=0.03)
