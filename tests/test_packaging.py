import ast
import re
from dataclasses import fields
from importlib import metadata

import pytest
from helpers import ROOT

from depth_ped_detector.cameras import PRESETS
from depth_ped_detector.settings import Settings

SOURCES = ROOT / "ros2_ws" / "src"


@pytest.mark.parametrize("package", ["depth_ped_detector", "psgan_augmentor"])
def test_versions_agree(package):
    version = metadata.version("depth-ped-detector")
    assert f'version="{version}"' in (SOURCES / package / "setup.py").read_text()
    assert f"<version>{version}</version>" in (SOURCES / package / "package.xml").read_text()


def test_entry_points_agree():
    (script,) = metadata.entry_points(group="console_scripts", name="depth-ped")
    assert f'"depth-ped = {script.value}"' in (SOURCES / "depth_ped_detector" / "setup.py").read_text()


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("depth_ped_detector", {"psgan_augmentor", "ped_training", "torch", "sklearn"}),
        ("psgan_augmentor", {"ped_training"}),
    ],
)
def test_imports_run_one_way_and_only_ros_imports_rclpy(package, forbidden):
    for file in (SOURCES / package / package).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text())))
        names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
        assert not {name.partition(".")[0] for name in names} & (
            forbidden | ({"rclpy"} if file.parent.name != "ros" else set())
        ), file


def test_the_reference_lists_every_parameter_and_preset_as_it_is():
    reference, cameras = ((ROOT / "docs" / name).read_text() for name in ("reference.md", "cameras.md"))
    for setting in fields(Settings):
        default = str(setting.default).lower() or '""'
        assert f"| `{setting.name}` | `{default}` | {setting.metadata['help']}" in reference
    for name, preset in PRESETS.items():
        assert re.search(rf"\| `{name}` \|.*`{preset.depth}`", cameras)


def test_the_demo_bag_is_small():
    assert sum(file.stat().st_size for file in (ROOT / "examples" / "demo_bag").iterdir()) < 3e6
