import math

import cv2
import numpy as np
import pytest
from helpers import BAG_MESSAGES
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import InputError, Intrinsics, Pose
from depth_ped_detector.geometry.floor import fit_floor
from depth_ped_detector.geometry.lens import Distortion
from depth_ped_detector.io.transforms import TransformTree
from psgan_augmentor.render.mesh import Mesh, box
from psgan_augmentor.render.raster import Canvas

CAMERA = Intrinsics(150, 140, 80, 60)
numbers = st.floats(-3, 3)
poses = st.builds(lambda x, y, yaw, *mount: Pose.on_floor(x, y, yaw) @ Pose.from_mount(*mount), *[numbers] * 6)


def assert_same_pose(one, other, tolerance=1e-9):
    np.testing.assert_allclose(one.rotation, other.rotation, atol=tolerance)
    np.testing.assert_allclose(one.translation, other.translation, atol=tolerance)


def test_a_level_mount_follows_ros_conventions():
    right, down, forward = Pose.from_mount(0, 0).apply(np.eye(3))
    np.testing.assert_allclose([right, down, forward], [(0, -1, 0), (0, 0, -1), (1, 0, 0)])


@given(poses)
def test_inverse_and_quaternion_round_trips(pose):
    assert_same_pose(pose @ pose.inverse(), Pose.identity())
    assert_same_pose(Pose.from_quaternion(pose.translation, pose.quaternion()), pose)


@given(st.floats(-0.5, 0.5), st.floats(-0.4, 0.4), st.floats(0.5, 8))
def test_distortion_is_undone(x, y, z):
    coefficients, point = (0.09, -0.2, 0.001, -0.002, 0.08), np.array([[x * z, y * z, z]])
    seen = cv2.projectPoints(point, np.zeros(3), np.zeros(3), np.eye(3), np.array(coefficients))[0][0, 0]
    np.testing.assert_allclose(Distortion(coefficients).correct(np.array([[*(seen * z), z]])), point, atol=1e-3)


@given(poses, poses, st.floats(0, 1))
def test_transforms_chain_and_interpolate(mount, other_mount, share):
    tree = TransformTree()
    tree.add(BAG_MESSAGES.transforms(0, "/base", "camera", mount), static=True)
    tree.add(BAG_MESSAGES.transforms(0, "base", "lidar", other_mount), static=True)
    for stamp, x, yaw in ((10**8, 0.1, 3.2), (0, 0, 3.1)):  # out of order, and across the half turn
        tree.add(BAG_MESSAGES.transforms(stamp, "odom", "base", Pose.on_floor(x, 0, yaw)), static=False)
    assert_same_pose(
        tree.lookup("odom", "camera", round(share * 1e8)),
        Pose.on_floor(0.1 * share, 0, 3.1 + 0.1 * share) @ mount,
        1e-3,
    )
    assert_same_pose(tree.lookup("lidar", "camera", 10**12), other_mount.inverse() @ mount)
    with pytest.raises(InputError, match="stale"):
        tree.lookup("odom", "camera", 10**9)


def rendered(pose, *meshes):
    canvas = Canvas.empty(120, 160, CAMERA, pose)
    canvas.draw(Mesh.join(meshes))
    return canvas


@given(st.floats(0.3, 2.5), st.floats(-1, 1), st.floats(-3, 3))
def test_the_rasteriser_puts_every_pixel_on_the_room(height, pitch, yaw):
    canvas = rendered(Pose.on_floor(0, 0, yaw) @ Pose.from_mount(height, pitch, 0.1), box((0, 0, 1.5), (8, 8, 3)))
    points = canvas.pose.apply(CAMERA.unproject(*np.meshgrid(np.arange(160), np.arange(120)), canvas.depth))
    np.testing.assert_allclose((np.abs(points - (0, 0, 1.5)) / (4, 4, 1.5)).max(axis=2), 1, atol=1e-4)


@given(st.floats(0.9, 2.2), st.floats(0.25, 0.7), st.floats(-0.1, 0.1))
def test_the_floor_is_found_beside_a_table(height, pitch, roll):
    pose = Pose.from_mount(height, pitch, roll)
    canvas = rendered(pose, box((0, 0, 1.5), (11, 8, 3)), box((2, 0.6, 0.7), (1.2, 1.2, 0.04)))
    assert_same_pose(fit_floor((canvas.depth * 1000).astype(np.uint16), CAMERA), pose, 0.04)


def test_a_wall_is_no_floor():
    canvas = rendered(Pose.from_mount(1.5, math.radians(5)), box((0, 0, 1.5), (3, 8, 3)))
    assert fit_floor((canvas.depth * 1000).astype(np.uint16), CAMERA) is None
