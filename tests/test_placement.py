from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenery import CAMERA, TABLE_CENTRE, TABLE_SIZE, room_frames
from scipy.ndimage import binary_dilation

from depth_ped_detector import Detector, Pose
from psgan_augmentor import masks
from psgan_augmentor.augmenter import Augmenter
from psgan_augmentor.labelling import after_covering
from psgan_augmentor.painting.cutouts import Cutout
from psgan_augmentor.painting.painter import Painter
from psgan_augmentor.placing.picture import places_of
from psgan_augmentor.render.matching import matching_sensor
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import KINDS, Sensor
from psgan_augmentor.settings import Settings
from psgan_augmentor.shot import Shot

(FRAME,) = room_frames(1)
PICTURE = np.full((240, 320, 3), 120, np.uint8)


@pytest.fixture(scope="module")
def variants():
    painter = Painter()

    def make(shot, count=12, **options):
        augmenter = Augmenter(Settings(**options), painter)
        return [augmenter.augment(replace(shot, key=(0, 0, copy))) for copy in range(count)]

    return make


@pytest.fixture(scope="module")
def with_depth(variants):
    return variants(Shot(FRAME.intensity, FRAME.depth, CAMERA, []), 25, postures="walking=2,standing", dark_clothes=0.0)


def added(shots):
    return [label for shot in shots for label in shot.labels if label.get("synthetic")]


def test_people_stand_on_free_floor_at_their_true_size(with_depth):
    centres = FRAME.pose.apply(np.array([label["position"] for label in added(with_depth)]))
    assert len(centres) > 60
    assert not (np.abs(centres - TABLE_CENTRE)[:, :2] < TABLE_SIZE[:2] / 2).all(1).any()
    assert (np.abs(centres[:, :2] - (3, 0)) < (4, 3)).all()
    heights = []
    for shot in with_depth:
        for label in shot.labels:
            if label["visibility"] > 0.97 and label["bbox"][1] > 0 and sum(label["bbox"][1::2]) < 238:
                rows, columns = np.nonzero(masks.decode(label, shot.shape))
                metres = shot.depth[rows, columns] / 1000
                own = np.abs(metres - label["distance_m"]) < 0.6
                heights.append(
                    np.percentile(FRAME.pose.apply(CAMERA.unproject(columns, rows, metres))[own, 2], [0, 100])
                )
    soles, crowns = np.transpose(heights)
    assert np.abs(soles).max() < 0.12
    assert 1.6 < np.median(crowns) < 1.85


def test_what_is_nearer_hides_them_and_other_pixels_stay(with_depth):
    assert min(label["visibility"] for label in added(with_depth)) < 0.8
    shadows = 0
    for shot in with_depth:
        people = np.any([masks.decode(label, shot.shape) for label in shot.labels], axis=0)
        nearest = min(label["distance_m"] for label in shot.labels)
        in_front = (FRAME.depth > 0) & (FRAME.depth < 1000 * nearest - 700)
        assert not (people & in_front).any()
        far = ~binary_dilation(people, iterations=22)
        assert (shot.depth == FRAME.depth)[far | in_front].all()
        assert (shot.picture == FRAME.intensity)[far | in_front].all()
        assert (shot.picture != FRAME.intensity)[people].mean() > 0.9
        shadows += ((shot.depth == 0) & (FRAME.depth > 0) & ~people).sum()
    assert shadows > 1000


def test_the_detector_takes_them_for_people(with_depth):
    found = sum(len(Detector().detect(shot.depth, CAMERA)) for shot in with_depth)
    assert found > 0.8 * len(added(with_depth))


def test_sixteen_bit_infrared_keeps_its_depth_and_scale(variants):
    (shot,) = variants(Shot(FRAME.intensity * np.uint16(8), FRAME.depth, CAMERA, []), 1)
    assert shot.picture.dtype == np.uint16
    assert 255 < shot.picture[masks.decode(shot.labels[0], shot.shape) > 0].max() <= 8 * 255


@pytest.mark.parametrize("kind", KINDS)
def test_the_sensor_is_told_from_a_frame(kind):
    from scenery import ROOM

    rng, canvas = np.random.default_rng(0), Canvas.empty(240, 320, CAMERA, FRAME.pose)
    canvas.draw(ROOM)
    sensor = replace(Sensor.random(kind, rng), dropout=0.0)
    guess = matching_sensor(sensor.measure(canvas, rng), "auto", rng)
    assert guess.kind == kind
    assert kind == "tof" or guess.baseline * sensor.baseline > 1e-4


def test_where_nothing_fits_nobody_is_added_and_the_frame_says_why(variants):
    wall = np.full((240, 320), 900, np.uint16)
    for shot, options, reason in (
        (Shot(PICTURE, labels=[]), {}, "no ground found"),
        (Shot(PICTURE, None, CAMERA, []), {"camera_height": 1.2}, "no ground found"),  # it may show only a wall
        (Shot(PICTURE, wall, CAMERA, []), {}, "no ground found"),
        (Shot(PICTURE, wall, CAMERA, []), {"camera_height": 1.2}, "no room"),
        (Shot(PICTURE, wall * 0, CAMERA, []), {"camera_height": 1.2}, "no room"),
    ):
        (result,) = variants(shot, 1, **options)
        assert (result.labels, result.record["nobody_added"]) == ([], reason)
        assert (result.picture == PICTURE).all()


def whole_boxes(shots):
    boxes = np.array([label["bbox"] for label in added(shots) if label["visibility"] > 0.95])
    return boxes[(boxes[:, 1] > 0) & (boxes[:, 1] + boxes[:, 3] < 239)]


def test_a_mount_gives_sizes_without_depth(variants):
    left, top, width, height = whole_boxes(
        variants(Shot(PICTURE, None, CAMERA, [], np.ones((240, 320), bool)), camera_height=2.5, camera_pitch=20)
    ).T
    mount = Pose.from_mount(2.5, np.radians(20))
    soles, crowns = (
        CAMERA.unproject(left + width / 2, row, np.ones(len(top))) @ mount.rotation.T for row in (top + height, top)
    )
    ahead = soles[:, 0] * 2.5 / -soles[:, 2]
    assert np.median(2.5 + crowns[:, 2] / crowns[:, 0] * ahead) == pytest.approx(1.75, abs=0.15)


@pytest.mark.parametrize("mount", [{}, {"camera_height": 1.3, "camera_pitch": 11.5}])
def test_feet_stay_on_the_walkable_area(variants, mount):
    walkable = np.zeros((240, 320), bool)
    walkable[120:, 100:220] = True
    left, top, width, height = whole_boxes(variants(Shot(PICTURE, labels=[], walkable=walkable), **mount)).T
    assert len(left) > 15
    assert walkable[top + height - 1, left + width // 2].all()


def test_newcomers_get_the_sizes_of_the_people_who_are_there(variants):
    real = [{"bbox": [150, row / 2 + 20, 12, row / 2 - 20], "iscrowd": 0} for row in range(130, 220, 10)]
    _, top, _, height = whole_boxes(variants(Shot(PICTURE, labels=[], places=places_of(real, 240)))).T
    assert np.median(height / ((top + height) / 2 - 20)) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("with_mask", [False, True])
def test_a_covered_persons_label_follows_what_is_left(with_mask):
    shot, owner, mask = Shot(PICTURE), np.zeros((240, 320), np.uint8), np.zeros((240, 320), np.uint8)
    mask[50:150, 100:140] = 1
    label = {"bbox": [100, 50, 40, 100], "area": 4000, "iscrowd": 0} | (
        {"segmentation": masks.encode(mask)} if with_mask else {}
    )
    assert after_covering(label, shot, owner) == label
    owner[:, 130:] = 1
    covered = after_covering(label, shot, owner)
    assert (covered["bbox"], covered["area"], covered["visibility"]) == ([100, 50, 30, 100], 3000, 0.75)
    assert not with_mask or masks.decode(covered, shot.shape).sum() == 3000
    owner[:, 105:] = 1
    assert after_covering(label, shot, owner)["iscrowd"] == 1


@settings(max_examples=200)
@given(*[st.integers(-30, 30)] * 2, *[st.integers(1, 40)] * 2)
def test_a_cutout_lands_on_its_own_pixels_wherever_it_is(left, top, width, height):
    image, colours = np.zeros((12, 16, 3), np.uint8), np.full((height, width, 3), 9, np.uint8)
    Cutout(left, top, np.ones((height, width), np.float32), colours).blend_into(image)
    rows, columns = np.indices((12, 16))
    inside = (rows >= top) & (rows < top + height) & (columns >= left) & (columns < left + width)
    assert (image[..., 0] == 9 * inside).all()
