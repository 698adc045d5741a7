"""Nothing here can reach a host: the libraries that would are stand-ins, or are only asked for their settings."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from helpers import DEMO_BAG

from depth_ped_detector import InputError
from ped_training.evaluation.peers import FastestDet
from psgan_augmentor.job import Job
from psgan_augmentor.pretrained import load_pretrained
from psgan_augmentor.settings import Settings
from psgan_augmentor.workers import in_order, running_cluster


@pytest.mark.parametrize(
    ("address", "from_environment"),
    [("local", ""), ("local://", ""), ("local://127.0.0.1:1", ""), ("auto", "local"), ("auto", "local://")],
)
def test_an_address_that_would_start_a_ray_head_is_refused(address, from_environment, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)  # importing it fails
    monkeypatch.setenv("RAY_ADDRESS", from_environment)
    with pytest.raises(InputError, match="not a running Ray cluster"):
        Job([DEMO_BAG], tmp_path, Settings(ray_address=address))
    with pytest.raises(InputError, match="not a running Ray cluster"):
        next(in_order(str, [1], 1, address))


@pytest.mark.parametrize("address", ["auto", "localhost:6379", "ray://127.0.0.1:10001", "[::1]:6379"])
def test_a_running_clusters_address_is_taken(address, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    assert running_cluster(address) == address


def test_the_hubs_client_starts_with_telemetry_and_conversion_off():
    script = """
import os, psgan_augmentor.finding.pictures
from huggingface_hub import constants
print(constants.HF_HUB_DISABLE_TELEMETRY, os.environ["DISABLE_SAFETENSORS_CONVERSION"])
"""
    environment = {name: value for name, value in os.environ.items() if "DISABLE" not in name}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "True 1\n"


@pytest.mark.parametrize(("is_cached", "expected"), [(True, ["cache"]), (False, ["cache", "hub"])])
def test_the_hub_is_asked_only_for_a_model_that_is_not_here(is_cached, expected, monkeypatch):
    import transformers

    asked = []

    def from_pretrained(name, local_files_only=False, **options):
        asked.append("cache" if local_files_only else "hub")
        if local_files_only and not is_cached:
            raise OSError("not in the cache")
        return SimpleNamespace(eval=lambda: "network"), {"missing_keys": []}

    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", from_pretrained)
    assert load_pretrained("AutoModel", "some/model") == "network"
    assert asked == expected


def test_onnx_runtime_starts_with_telemetry_off(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ModuleNotFoundError):
        FastestDet(tmp_path / "model.onnx")
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
