"""An output of ped-train replaces only an earlier output of its own kind."""

import shutil
from pathlib import Path

import pytest
from helpers import assert_one_line_error, command
from scenery import contents

from depth_ped_detector import InputError, models
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.settings import Settings
from ped_training import cli
from ped_training.evaluation import report
from ped_training.experiments.paper import run_experiments
from ped_training.experiments.site import Trial, run_site
from ped_training.experiments.street import Plan, run_street
from ped_training.gan.presets import choose_recipe
from ped_training.gan.trainer import train_generator
from ped_training.outputs import check_model_output
from ped_training.simulation.writing import start_folder, write_frame, write_index

SHIPPED = Path(models.__file__).with_name("default.npz")


def write_set(folder, frame):
    start_folder(folder)
    write_index(folder, [(write_frame(folder, 0, frame), [])], "one frame")
    return DepthDataset(folder)


@pytest.fixture
def data(frame, tmp_path):
    return write_set(tmp_path / "data", frame)


def test_svm_destroys_neither_its_data_nor_its_base(data, tmp_path):
    base = shutil.copy(SHIPPED, tmp_path / "base.npz")
    (tmp_path / "link.npz").symlink_to(base)
    before = contents(tmp_path)
    assert_one_line_error(command("ped-train", "svm", data.file, "-o", data.file), "not an earlier detector model")
    with pytest.raises(InputError, match="not an earlier detector model"):
        cli.rebuild(tmp_path, tmp_path / "data/depth/000000.png", tmp_path / "work")
    for output in (base, tmp_path / "link.npz"):
        with pytest.raises(InputError, match="--base"):
            cli.svm([data.file], output, str(base))
    assert contents(tmp_path) == before


def test_an_earlier_model_may_be_replaced_but_not_the_shipped_one(tmp_path):
    check_model_output(shutil.copy(SHIPPED, tmp_path / "earlier.npz"), "default")
    with pytest.raises(InputError, match="shipped model"):
        check_model_output(SHIPPED)


COMMANDS = {
    "detector": lambda data, other, out: report.evaluate([data], Settings(min_score=0.5), [], False, out),
    "generator": lambda data, other, out: cli.evaluate([data.file], out, generator="default", backgrounds=other.file),
    "paper": lambda data, other, out: run_experiments([data], [other], [], out),
    "site": lambda data, other, out: run_site(Trial("hall", data.file, {"site": other}), [], out, None),
    "street": lambda data, other, out: next(
        run_street(Plan(data, other, [], "default", out, 1, 1, 1, None), [1], ["real"])
    ),
    "gan": lambda data, other, out: train_generator([data], choose_recipe("compact"), out, None),
}
WRITTEN = {
    "detector": ["scores.json", "miss_rate.png", "errors.png"],
    "generator": ["scores.json", "sheet.jpg"],
    "paper": ["results.json", "fusion.png", "bins_and_range.png"],
    "site": ["hall.json", "hall.npz"],
    "street": ["1-real.json"],
    "gan": ["losses.jsonl"],
}


@pytest.mark.parametrize(("name", "file"), [(name, file) for name, files in WRITTEN.items() for file in files])
def test_a_strangers_file_in_an_output_folder_is_kept(name, file, data, frame, tmp_path):
    (out := tmp_path / "out").mkdir()
    stranger = b'{"step": 5, "depth": {}}\n' if ".json" in file else (tmp_path / "data/depth/000000.png").read_bytes()
    (out / file).write_bytes(stranger)
    with pytest.raises(InputError, match=f"{file} would destroy"):
        COMMANDS[name](data, write_set(tmp_path / "other", frame), out)
    assert contents(out) == {file: stranger}


def test_an_evaluation_replaces_an_earlier_one_and_nothing_beside_it(data, tmp_path):
    out = tmp_path / "out"
    report.evaluate([data], Settings(min_score=0.5), [], False, out)
    earlier = (out / "scores.json").read_text()
    report.evaluate([data], Settings(min_score=1.0), [], False, out)
    assert (out / "scores.json").read_text() != earlier
    shutil.copy(tmp_path / "data/depth/000000.png", out / "errors.png")
    with pytest.raises(InputError, match=r"errors\.png would destroy"):
        report.evaluate([data], Settings(min_score=0.5), [], False, out)
