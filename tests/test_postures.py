from dataclasses import replace

import numpy as np
import pytest
from scenery import CAMERA, ROOM, SENSOR

from depth_ped_detector import InputError, Pose
from depth_ped_detector.sensing.frame import Frame
from psgan_augmentor import masks
from psgan_augmentor.augmenter import Augmenter
from psgan_augmentor.painting.painter import Painter
from psgan_augmentor.placing.mounts import steady_mount
from psgan_augmentor.render.mesh import box
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.settings import Settings
from psgan_augmentor.shot import Shot

LEVEL = Pose.from_mount(1.5, 0.3)
BENCH_CENTRE, BENCH_SIZE = np.array([3.2, 1.3, 0.225]), np.array([0.5, 1.2, 0.45])


def shot_of(pose, *meshes):
    rng, canvas = np.random.default_rng(0), Canvas.empty(240, 320, CAMERA, pose)
    for mesh in meshes:
        canvas.draw(mesh)
    return Shot(np.full((240, 320), 200, np.uint8), SENSOR.measure(canvas, rng), CAMERA, [])


def added(shot, count=4, **options):
    """Each label with its frame."""
    augmenter = Augmenter(Settings(**{"people": 1, "children": 0.0, "dark_clothes": 0.0} | options), Painter())
    results = [augmenter.augment(replace(shot, key=(0, 0, copy))) for copy in range(count)]
    return [(label, result) for result in results for label in result.labels]


def centres(pose, people):
    assert len(people) >= 3
    return pose.apply(np.array([label["position"] for label, _ in people]))


def test_people_sit_on_the_seats_that_are_there_and_nowhere_else():
    seated = added(shot_of(LEVEL, ROOM, box(BENCH_CENTRE, BENCH_SIZE)), postures="sitting")
    assert {label["posture"] for label, _ in seated} == {"sitting"}
    places = centres(LEVEL, seated)
    assert (np.abs(places - BENCH_CENTRE)[:, :2] < BENCH_SIZE[:2] / 2 + 0.15).all()
    assert ((places[:, 2] > 0.5) & (places[:, 2] < 0.85)).all()
    assert not added(shot_of(LEVEL, box((3, 0, 1.5), (8, 6, 3))), 1, postures="sitting")


def test_people_lie_on_the_floor_or_on_a_bed():
    bed = box((4, 0.8, 0.25), (2.4, 2.4, 0.5))
    heights = centres(LEVEL, added(shot_of(LEVEL, box((3, 0, 1.5), (8, 6, 3)), bed), 8, postures="lying"))[:, 2]
    assert set(np.digitize(heights, [0.35, 0.5, 0.85])) == {0, 2}


def test_a_wheelchair_is_drawn_but_is_no_part_of_the_mask():
    shot = shot_of(LEVEL, ROOM)
    people = added(shot, postures="wheelchair")
    assert len(people) >= 3
    for label, result in people:
        is_new = (result.depth > 0) & (result.depth.astype(int) < shot.depth.astype(int) - 100)
        chair = is_new & (masks.decode(label, shot.shape) == 0)
        assert chair.sum() > 0.15 * label["area"]
        assert np.median(result.picture[chair]) < 80


def test_dark_clothes_return_no_depth_and_children_are_marked():
    people = added(shot_of(LEVEL, ROOM), postures="standing", dark_clothes=1.0, children=1.0)
    assert (centres(LEVEL, people)[:, 2] < 0.95).all()
    for label, result in people:
        assert label["child"] and label["dark_clothes"]
        assert (result.depth[masks.decode(label, result.shape) > 0] == 0).mean() > 0.15


def test_people_stand_against_walls():
    passage = shot_of(LEVEL, box((3, 0, 1.5), (12, 3, 3)))
    places = centres(LEVEL, added(passage, postures="standing", against_walls=1.0))
    assert (np.abs(np.abs(places[:, 1]) - 1.25) < 0.2).all()


def test_an_overhead_camera_gets_people_where_its_frames_say_which_way_is_up():
    pose = Pose.from_mount(3.2, np.pi / 2)
    shot = shot_of(pose, box((0, 0, -0.05), (9, 9, 0.1)), box((0.9, 0.9, 0.4), (1, 1, 0.8)))
    mount = steady_mount([Frame(shot.depth, CAMERA, up=pose.up)] * 3)
    assert mount.translation[2] == pytest.approx(3.2, abs=0.05)
    places = centres(pose, added(replace(shot, mount=mount), 8, postures="walking"))
    assert (np.abs(places[:, 2] - 1) < 0.25).all()
    assert places[:, 0].min() < 0 < places[:, 0].max()


def test_with_no_floor_in_view_feet_stay_out_of_it():
    people = added(shot_of(Pose.from_mount(1.5, -0.1), box((0.5, 0, 1.5), (5, 4, 3))), postures="standing")
    assert len(people) >= 3
    for label, result in people:
        assert result.record["floor_guessed"]
        assert sum(label["bbox"][1::2]) == 240


@pytest.mark.parametrize(("mix", "word"), [("flying", "flying"), ("lying=x", "no number"), ("lying=0", "above 0")])
def test_a_bad_mix_is_named(mix, word):
    with pytest.raises(InputError, match=word):
        Settings(postures=mix)
