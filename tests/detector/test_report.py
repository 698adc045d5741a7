import base64
import json
from dataclasses import replace
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from helpers import DEMO_BAG, assert_one_line_error, command, write_bag

from depth_ped_detector import Detector
from depth_ped_detector.cli.report import report
from depth_ped_detector.detect.network import LOGIT
from depth_ped_detector.io.results import as_record
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.review import moments, page
from depth_ped_detector.review.stages import trace
from depth_ped_detector.settings import Settings


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed((folder / "index.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def figures_of(source, folder, **options):
    report(source, folder, **options)
    return json.loads((folder / "report.json").read_text())


def still(frame, count, start=0):
    """A scene that stays as it is, but for its noise, at 10 Hz."""
    for index in range(start, start + count):
        noise = np.random.default_rng(index).integers(0, 4, frame.depth.shape, np.uint16) * (frame.depth > 0)
        yield replace(frame, depth=frame.depth + noise, stamp_ns=10**9 + index * 10**8)


def test_the_command_tells_the_tracks_that_detect_gives_on_one_page_that_loads_nothing(clip, tmp_path):
    assert command("depth-ped", "report", DEMO_BAG, "-o", tmp_path).returncode == 0
    figures, pipeline = json.loads((tmp_path / "report.json").read_text()), Pipeline(Settings())
    lines = [as_record(pipeline.process(frame)) for frame in clip]
    assert len(figures["tracks"]) >= 3
    for track in figures["tracks"]:
        seen = [
            (index, person)
            for index, line in enumerate(lines)
            for person in line["people"]
            if person["id"] == track["id"]
        ]
        gaps = np.diff([index for index, _ in seen])
        assert track["longest_dropout_s"] == pytest.approx((gaps.max() - 1) / 10)
        assert track["first_distance_m"] == pytest.approx(np.hypot(*seen[0][1]["position"][::2]), abs=0.1)
    (camera,) = figures["cameras"]
    assert (camera["frames"], camera["rate_hz"], camera["lost_frames"]) == (50, 10, 0)
    assert camera["height_m"] == pytest.approx(clip[0].pose.translation[2], abs=0.01)

    shown = Page(tmp_path)
    assert {link.removeprefix("#") for link in shown.values("href")} <= set(shown.values("id"))
    assert len(shown.values("src")) == len(figures["moments"]) > 0
    for source in shown.values("src"):
        jpeg = base64.b64decode(source.removeprefix("data:image/jpeg;base64,"), validate=True)
        assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).std() > 20


def test_lost_frames_silence_and_a_covered_lens_are_timed_with_their_reasons(frame, tmp_path):
    covered = replace(frame, depth=frame.depth * 0)
    frames = [*still(frame, 12), *still(frame, 5, start=14), *still(covered, 10, start=19), *still(frame, 5, start=50)]
    figures = figures_of(write_bag(tmp_path / "bag", frames), tmp_path / "out")
    (camera,) = figures["cameras"]
    assert (camera["lost_frames"], camera["most_missing_readings"], figures["seconds"]) == (23, 1, 5.5)
    silence, cover = camera["reasons"]
    assert (silence["reason"], silence["seconds"], silence["longest_at_s"]) == ("the camera is silent", 1.6, 3.4)
    assert (cover["seconds"], cover["longest_at_s"]) == (1.5, 1.9)
    assert cover["reason"] in Page(tmp_path / "out").text


def test_stamps_that_start_again_or_stray_keep_the_time_in_order(frame, tmp_path):
    frames = [*still(frame, 30), *still(frame, 30)]
    frames[10] = replace(frames[10], stamp_ns=10**15)
    stamps = iter(frames)

    def restamped(messages, index):
        stamp_ns = next(stamps).stamp_ns
        for message in messages.values():
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp_ns, 10**9)
        return messages

    figures = figures_of(write_bag(tmp_path / "bag", still(frame, 60), restamped), tmp_path / "out")
    assert figures["seconds"] == pytest.approx(6, abs=0.5)
    assert figures["stray_stamps"] > 0


def test_names_stay_text(frame, tmp_path):
    name = "<img src=x onerror=alert(1)>&amp;\"'<script>"
    topics = {"depth/image": f"/{name}/depth/image_raw", "depth/camera_info": f"/{name}/depth/camera_info"}
    figures_of(write_bag(tmp_path / name, still(replace(frame, intensity=None), 3), topics=topics), tmp_path / "out")
    shown = Page(tmp_path / "out")
    assert shown.text.count(name) >= 4
    assert not shown.values("onerror")
    assert "script" not in dict(shown.tags)


def test_the_page_is_bounded_and_the_figures_keep_every_track(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_TRACKS", 2)
    monkeypatch.setattr(moments, "OF_A_KIND", 1)
    figures = figures_of(DEMO_BAG, tmp_path)
    kinds = [moment["kind"] for moment in figures["moments"]]
    assert len(kinds) == len(set(kinds)) > 0
    assert sum(name.startswith("track-") for name in Page(tmp_path).values("id")) == 2 < len(figures["tracks"])


def silenced(network):
    last = network.layers[-1]
    bias = last.bias.copy()
    bias[LOGIT] -= 50
    return type(network)((*network.layers[:-1], replace(last, bias=bias)))


@pytest.mark.parametrize("stage", ["screen", "verifier", "score", "anchors"])
def test_the_stage_that_drops_somebody_is_named(frame, stage):
    person = Detector().detect(frame.depth, frame.camera)
    pipeline = Pipeline(Settings())
    model = pipeline.detector.model
    if stage == "score":
        model = replace(model, calibration=model.calibration * 0)
    elif stage == "anchors":
        frame = replace(frame, depth=np.full_like(frame.depth, 7000))
    else:
        model = replace(model, **{stage: silenced(getattr(model, stage))})
    pipeline.detector.model = model
    missed = pipeline.process(frame)
    assert not len(missed.people)
    assert trace(model, missed, person.boxes[0], person.positions[0], 0.8).stage == stage


def test_only_an_earlier_report_is_replaced(frame, tmp_path):
    bag = write_bag(tmp_path / "bag", [frame])
    assert figures_of(bag, tmp_path / "out") == figures_of(bag, tmp_path / "out")
    (tmp_path / "out/index.html").write_text("mine")
    assert_one_line_error(command("depth-ped", "report", bag, "-o", tmp_path / "out"), "would destroy")
    assert (tmp_path / "out/index.html").read_text() == "mine"
