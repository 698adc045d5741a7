import ast
import pkgutil
import re
from dataclasses import fields
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path

import pytest
from helpers import ROOT

import depth_ped_detector
import ped_training
import psgan_augmentor
from depth_ped_detector.cameras import PRESETS
from depth_ped_detector.navigation.settings import GuardSettings
from depth_ped_detector.settings import Settings
from psgan_augmentor.settings import Settings as AugmentorSettings

SOURCES = ROOT / "ros2_ws" / "src"


@pytest.mark.parametrize("package", ["depth_ped_detector", "psgan_augmentor"])
def test_versions_agree(package):
    version = metadata.version("depth-ped-detector")
    assert f'version="{version}"' in (SOURCES / package / "setup.py").read_text()
    assert f"<version>{version}</version>" in (SOURCES / package / "package.xml").read_text()


@pytest.mark.parametrize(("name", "package"), [("depth-ped", "depth_ped_detector"), ("psgan", "psgan_augmentor")])
def test_entry_points_agree(name, package):
    (script,) = metadata.entry_points(group="console_scripts", name=name)
    assert f'"{name} = {script.value}"' in (SOURCES / package / "setup.py").read_text()


def test_the_wheel_lists_every_package():
    project = (ROOT / "pyproject.toml").read_text()
    for package in (depth_ped_detector, psgan_augmentor, ped_training):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            assert not module.ispkg or f'"{module.name}"' in project


def test_the_lock_pins_every_dependency_and_names_no_address():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.]+", line) for line in lines)
    wanted = {re.match(r"[\w.-]+", requirement)[0] for requirement in metadata.requires("depth-ped-detector")}
    assert wanted - {line.partition("==")[0] for line in lines} == {"depth-ped-detector", "backports.zstd"}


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


def imported_modules(file, package):
    """Absolute names, whether imported as modules or from them."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{parent}.{alias.name}" for alias in node.names)


# Each may import only those before it.
LAYERS = (
    "errors files pictures options cameras settings console kernels geometry sensing detect world "
    "report pipeline io navigation ros review cli"
)


def test_imports_run_one_way_between_the_detectors_folders():
    root, order = Path(depth_ped_detector.__file__).parent, LAYERS.split()
    for file in root.rglob("*.py"):
        parts = file.relative_to(root).with_suffix("").parts
        if parts[0] in ("__init__", "__main__"):
            continue
        for name in imported_modules(file, ".".join([root.name, *parts[:-1]])):
            if name.startswith(f"{root.name}."):
                assert order.index(name.split(".")[1]) <= order.index(parts[0]), (file, name)


def test_the_augmentor_uses_only_the_detectors_listed_surface():
    root, listed = Path(psgan_augmentor.__file__).parent, (ROOT / "docs" / "architecture.md").read_text()
    surface = re.findall(r"`([\w.]+)`", re.search("The augmentor may import.*", listed)[0])
    for file in root.rglob("*.py"):
        for name in imported_modules(file, ".".join(file.relative_to(root.parent).parts[:-1])):
            package, *module, _ = name.split(".")
            if package == "depth_ped_detector" and module:
                assert any(f"{'.'.join(module)}.".startswith(f"{allowed}.") for allowed in surface), (file, name)


def test_the_reference_lists_every_parameter_and_preset_as_it_is():
    names = ("cameras", "reference", "augmenting", "nav2")
    cameras, *pages = ((ROOT / "docs" / f"{name}.md").read_text() for name in names)
    reference = "".join(pages)
    for setting in (*fields(Settings), *fields(AugmentorSettings), *fields(GuardSettings)):
        default = str(setting.default).lower() or '""'
        assert f"| `{setting.name}` | `{default}` | {setting.metadata['help']}" in reference
    for name, preset in PRESETS.items():
        assert re.search(rf"\| `{name}` \|.*`{preset.depth}`", cameras)


def test_the_demo_bag_is_small():
    assert sum(file.stat().st_size for file in (ROOT / "examples" / "demo_bag").iterdir()) < 3e6
