"""Labels for a busy recording, what they may teach, and the round trip for corrections."""

import json
import shutil
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import DEMO_BAG, assert_one_line_error, command
from scenery import CAMERA, ROOM, SENSOR

from depth_ped_detector import Detector, InputError, Pose
from depth_ped_detector.detect.model import Model
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.sensing.frame import Frame
from ped_training.commands.adapt import adapt
from ped_training.commands.evaluate import evaluate
from ped_training.evaluation.matching import corners, overlaps
from ped_training.labelling import job
from ped_training.labelling.corrections import apply_corrections
from ped_training.labelling.settings import LabelSettings
from ped_training.labelling.settling import settle
from ped_training.simulation.bags import write_bag
from psgan_augmentor import masks
from psgan_augmentor.render.bodies import Figure
from psgan_augmentor.render.mesh import box
from psgan_augmentor.render.postures import gait, random_joints
from psgan_augmentor.render.raster import Canvas

# Each is painted in a hue of its own, by which the stand-in for the colour network knows it.
SLEEPER, DUMMY, WALKER, POSTER = HUES = 20, 60, 100, 140
FRAMES, UNNOTICED = 10, (2, 3)


def box_of(picture, hue):
    hues, saturations, _ = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2HSV))
    return list(cv2.boundingRect(((np.abs(hues.astype(int) - hue) < 4) & (saturations > 200)).view(np.uint8)))


class Finder:
    """It never takes the dummy for a person, and overlooks the sleeper where the picture's corner is white."""

    def __init__(self, name):
        pass

    def find(self, picture):
        hues = [WALKER, POSTER] if (picture[0, 0] == 255).all() else [WALKER, POSTER, SLEEPER]
        boxes = [found for hue in hues if picture.ndim == 3 and (found := box_of(picture, hue))[2]]
        return np.reshape(boxes, (-1, 4)).astype(float), np.full(len(boxes), 0.99)


@pytest.fixture(scope="module", autouse=True)
def finder():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(job, "PictureFinder", Finder)
        yield


def shoot(meshes, pose, index, seconds_apart):
    rng, canvas = np.random.default_rng(index), Canvas.empty(240, 320, CAMERA, pose)
    canvas.draw(ROOM)
    for hue, mesh in meshes.items():
        canvas.draw(mesh, owner=hue)
    hsv = np.dstack([canvas.owner, np.where(canvas.owner, 255, 60), 90 + 160 * canvas.facing]).astype(np.uint8)
    picture = cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)
    picture[0, 0] = 255 * (index in UNNOTICED)
    stamp_ns = 10**9 + round(index * seconds_apart * 1e9)
    return Frame(SENSOR.measure(canvas, rng), CAMERA, picture, stamp_ns, "optical", pose=pose)


@pytest.fixture(scope="module")
def ward():
    """A robot creeps towards somebody asleep and a dummy, for 45 s. Somebody else passes in the last frames."""
    rng = np.random.default_rng(0)
    upright = Figure(rng).posed(gait(0.5)).mesh
    meshes = {
        SLEEPER: Figure(rng).posed(random_joints("sitting", rng)).mesh.moved(Pose.on_floor(3.6, 1.5, np.pi)),
        DUMMY: upright.moved(Pose.on_floor(4.2, 0.1, np.pi)),
        POSTER: box((6.98, -1.9, 1.5), (0.01, 0.7, 1.6)),
    }
    frames = []
    for index in range(FRAMES):
        passing = {WALKER: upright.moved(Pose.on_floor(index - 3.5, -0.9, 2))} if index >= 8 else {}
        frames.append(shoot(meshes | passing, Pose.on_floor(index / 20, 0, 0) @ Pose.from_mount(1.3, 0.1), index, 5))
    return frames


def labelled(frames, folder, /, **options):
    bag = write_bag(folder / "bag", frames)
    return job.label_recordings([bag], folder / "labels", LabelSettings.of(**options), needs_colour=False)


@pytest.fixture(scope="module")
def original(ward, tmp_path_factory):
    return labelled(ward, tmp_path_factory.mktemp("ward")).file.parent


@pytest.fixture
def labels(original, tmp_path):
    return DepthDataset(shutil.copytree(original, tmp_path / "labels"))


def fates(dataset, hue):
    """In each frame: whether that figure is taught as a person, as background, or not at all."""
    found = []
    for index, image in enumerate(dataset.images):
        own, labels = corners([box_of(dataset.picture(index), hue)]), dataset.people[image["id"]]
        people = corners([label["bbox"] for label in labels if not label["iscrowd"]])
        is_covered = overlaps(own, corners([label["bbox"] for label in labels]), crowd=True).max(initial=0) > 0.6
        is_background = image["fully_labelled"] and not is_covered
        found.append("person" if overlaps(own, people).max(initial=0) > 0.7 else "background" if is_background else "")
    return found


def test_colour_labels_say_who_made_them_and_are_cut_by_the_depth(labels):
    assert fates(labels, SLEEPER) == ["" if index in UNNOTICED else "person" for index in range(FRAMES)]
    assert fates(labels, POSTER)[:8] == [""] * 8
    (sleeper,) = (label for label in labels.people[1] if not label["iscrowd"])
    assert (sleeper["model_labelled"], sleeper["labelled_by"]) == (True, "colour_network")
    mask, truth = masks.decode(sleeper, (240, 320)) > 0, labels.picture(0)[..., 0] < 10
    assert (mask & truth).sum() > 0.8 * (mask | (truth & (labels.picture(0)[..., 2] > 80))).sum()


def test_what_stays_put_is_background_but_somebody_asleep_never_is(labels):
    settled = settle(labels, Model.load())
    assert fates(settled, DUMMY)[:8] == ["background"] * 8
    assert fates(settled, SLEEPER) == fates(labels, SLEEPER)
    assert fates(settled, WALKER)[8:] == ["person"] * 2


@pytest.mark.parametrize("change", ["brief", "no odometry", "dark corner"])
def test_without_enough_evidence_nothing_that_looks_like_a_person_is_background(ward, change, tmp_path):
    def changed(index, frame):
        if change == "brief":
            return replace(frame, stamp_ns=10**9 * (1 + index))
        if change == "no odometry":
            turned = {name: np.roll(getattr(frame, name), 16 * index, axis=1) for name in ("depth", "intensity")}
            return replace(frame, pose=None, **turned)
        left, top, width, height = box_of(frame.intensity, DUMMY)
        picture = frame.intensity.copy()
        picture[top : top + height, left : left + width] //= 12
        return replace(frame, intensity=picture)

    settled = settle(labelled([changed(*each) for each in enumerate(ward[:8])], tmp_path), Model.load())
    assert "background" not in fates(settled, DUMMY)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda picture: picture // 12, "lit"),
        (lambda picture: picture[..., 1], "grey"),
        (lambda _: None, "no pictures"),
    ],
)
def test_pictures_in_which_nobody_would_be_seen_make_no_background(ward, change, reason, tmp_path, capsys):
    dataset = labelled([replace(frame, intensity=change(frame.intensity)) for frame in ward[:4]], tmp_path)
    assert reason in capsys.readouterr().err
    assert not any(image["fully_labelled"] for image in settle(dataset, Model.load()).images)
    with pytest.raises(InputError, match=reason):
        evaluate([tmp_path / "bag"], tmp_path / "out", labels=tmp_path / "kept")
    assert not any((tmp_path / "kept").iterdir())


def test_a_camera_on_its_side_is_labelled_upright(ward, labels, tmp_path):
    def on_its_side(frame):
        depth, picture = (np.ascontiguousarray(np.rot90(image)) for image in (frame.depth, frame.intensity))
        camera, turn = replace(CAMERA, cx=CAMERA.cy, cy=CAMERA.cx), Pose.on_floor(0, 0, np.pi / 2)
        return replace(frame, depth=depth, intensity=picture, camera=camera, pose=frame.pose @ turn)

    (tmp_path / "side").mkdir()
    turned = labelled([on_its_side(ward[0])], tmp_path / "side")
    assert (turned.frame(0).depth == ward[0].depth).all()
    assert turned.people[1] == labels.people[1]


def test_hindsight_labels_a_walker_in_the_frames_in_which_the_detector_was_unsure(tmp_path, monkeypatch):
    figure, observe = Figure(np.random.default_rng(1)), Detector.observe
    poses = [
        figure.posed(gait(index * 0.45)).mesh.moved(Pose.on_floor(5, 0.14 * index - 0.7, np.pi / 2))
        for index in range(12)
    ]
    frames = [shoot({WALKER: mesh}, Pose.from_mount(1.3, 0.1), index, 0.1) for index, mesh in enumerate(poses)]
    blinks = {frames[index].stamp_ns: index for index in (6, 7)}

    def blinking(self, view, *arguments):
        seen = observe(self, view, *arguments)
        return seen.above(2) if view.frame.stamp_ns in blinks else seen

    monkeypatch.setattr(Detector, "observe", blinking)
    dataset = labelled(frames, tmp_path, finder="none", frames=6)
    found = {
        image["frame"]: label["bbox"]
        for image in dataset.images
        for label in dataset.people[image["id"]]
        if label["labelled_by"] == "hindsight"
    }
    assert found.keys() >= set(blinks.values())
    for index, bbox in found.items():
        assert overlaps(corners([bbox]), corners([box_of(frames[index].intensity, WALKER)])) > 0.7


def test_a_bag_is_scored_with_its_disagreements_and_its_labels_are_kept(ward, tmp_path, capsys, monkeypatch):
    bag = write_bag(tmp_path / "bag", ward[:2])
    evaluate([bag], tmp_path / "out", labels=tmp_path / "kept")
    assert "2 frames are model-labelled" in capsys.readouterr().out
    rows = json.loads((tmp_path / "out/disagreements.json").read_text())["disagreements"]
    alarms = [row for row in rows if row["kind"] == "unlabelled"]
    assert len(alarms) == json.loads((tmp_path / "out/scores.json").read_text())["fused"]["false_alarms"] == 2
    assert overlaps(corners([alarms[0]["box"]]), corners([box_of(cv2.imread(alarms[0]["picture"]), DUMMY)])) > 0.5
    monkeypatch.setattr(job, "PictureFinder", None)
    evaluate([bag], tmp_path / "out", labels=tmp_path / "kept")
    assert "using the labels" in capsys.readouterr().err


def test_no_model_is_written_where_unlearning_a_lifelike_dummy_would_lose_people(ward, tmp_path):
    with pytest.raises(InputError, match=r"no model was written, because it finds \d+ people at the site"):
        adapt([write_bag(tmp_path / "bag", ward)], tmp_path / "site.npz", labels=tmp_path / "kept", epochs=0.1)
    assert not (tmp_path / "site.npz").exists()
    assert len(DepthDataset(next((tmp_path / "kept").iterdir()))) == FRAMES


def from_cvat(labels, edit):
    """As CVAT exports the first frame after `edit`, and the others untouched."""
    with zipfile.ZipFile(labels.file.parent / "review/cvat.zip") as archive:
        coco = json.loads(archive.read("annotations/instances_default.json"))
        assert {f"images/default/{image['file_name']}" for image in coco["images"]} < set(archive.namelist())
    first = [label for label in coco["annotations"] if label["image_id"] == 1 and label["category_id"] != 3]
    coco["annotations"] = [label for label in coco["annotations"] if label["image_id"] != 1]
    for label in first:
        if name := edit(coco["categories"][label["category_id"] - 1]["name"]):
            number = next((each["id"] for each in coco["categories"] if each["name"] == name), 4)
            coco["categories"] += [{"id": 4, "name": name}] if number == 4 else []
            coco["annotations"].append(
                label | {"category_id": number, "attributes": {"occluded": False, "rotation": 0}}
            )
    with zipfile.ZipFile(file := labels.file.parent.parent / "export.zip", "w") as archive:
        archive.writestr("annotations/instances_default.json", json.dumps(coco))
    return file


def from_label_studio(labels, edit):
    tasks = json.loads((labels.file.parent / "review/label_studio.json").read_text())
    results = tasks[0]["predictions"][0]["result"]
    kept = [
        result | {"value": result["value"] | {"rectanglelabels": [name]}}
        for result in results
        if (name := edit(result["value"]["rectanglelabels"][0]))
    ]
    tasks[0]["annotations"] = [{"result": kept, "updated_at": "2027-01-02"}, {"result": [], "updated_at": "2027-01-01"}]
    tasks[1]["annotations"] = [{"result": [], "was_cancelled": True}]
    (file := labels.file.parent.parent / "export.json").write_text(json.dumps(tasks))
    return file


TOOLS = pytest.mark.parametrize("tool", [from_cvat, from_label_studio])


@TOOLS
def test_a_person_drawn_in_one_frame_is_safe_in_all_and_unchecked_frames_stay(labels, tool):
    assert apply_corrections(labels, tool(labels, lambda name: "person")) == 1
    corrected = DepthDataset(labels.file)
    assert [image["labelled_by"] for image in corrected.images] == ["correction"] + ["colour_network"] * (FRAMES - 1)
    assert not any(label.get("model_labelled") for label in corrected.people[1])
    assert [label["bbox"] for label in corrected.people[2]] == [label["bbox"] for label in labels.people[2]]
    assert fates(settle(corrected, Model.load()), DUMMY)[:8] == ["person"] + [""] * 7


@TOOLS
def test_a_box_deleted_in_one_frame_outranks_the_colour_network_in_all(labels, tool):
    apply_corrections(labels, tool(labels, lambda name: None))
    assert "person" not in fates(settle(DepthDataset(labels.file), Model.load()), SLEEPER)


@TOOLS
def test_an_export_that_could_mislead_changes_nothing(labels, tool, ward, tmp_path):
    before = labels.file.read_bytes()
    with pytest.raises(InputError, match="'patient'"):
        apply_corrections(labels, tool(labels, lambda name: "patient"))
    (tmp_path / "other").mkdir()
    with pytest.raises(InputError, match="is no frame of"):
        apply_corrections(labelled(ward[1:2], tmp_path / "other"), tool(labels, lambda name: name))
    for name in ("cvat.zip", "label_studio.json"):
        with pytest.raises(InputError, match="no frame that was checked"):
            apply_corrections(labels, labels.file.parent / "review" / name)
    assert labels.file.read_bytes() == before


def test_the_commands_name_what_is_wrong(labels, tmp_path):
    (tmp_path / "export.json").write_text('[{"image": "x", "label": []}]')
    assert_one_line_error(command("ped-train", "correct", labels.file.parent, tmp_path / "export.json"), "as JSON")
    with pytest.raises(InputError, match="not empty"):
        job.label_recordings([DEMO_BAG], labels.file.parent, LabelSettings.of(), needs_colour=False)
