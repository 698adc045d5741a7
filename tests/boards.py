"""A red board before a blue wall, which any camera's view of can be worked out exactly."""

import numpy as np
from recorders import ColourCamera
from scipy.ndimage import binary_dilation, binary_erosion
from scipy.spatial.transform import Rotation

from depth_ped_detector import Intrinsics, Pose
from depth_ped_detector.geometry.lens import pixel_rays
from depth_ped_detector.sensing.frame import Frame

DEPTH_CAMERA, SHAPE = Intrinsics(140, 140, 79.5, 59.5), (120, 160)
_TURN = Rotation.from_rotvec([0.02, 0.04, 0.05]).as_matrix()
BESIDE = ColourCamera(Intrinsics(175, 175, 82, 57), Pose(_TURN, np.array([0.05, 0.01, 0.0])))
_BOARD_M, _WALL_M = 1.5, 4.0
_HIDDEN_PX = 3  # from 5 cm aside


def _sees_board(camera, from_depth, shape, distortion=None):
    to_depth = from_depth.inverse()
    rays, origin = pixel_rays(camera, distortion, shape) @ to_depth.rotation.T, to_depth.translation
    points = origin + rays * (_BOARD_M - origin[2]) / rays[..., 2:]
    return (np.abs(points[..., :2] - (0.1, -0.05)) < (0.3, 0.25)).all(axis=2)


def board_frame(colour=BESIDE, shape=SHAPE, distortion=None, stamp_ns=10**9):
    """Its intensity is the colour camera's own picture, of this shape."""
    depth = np.where(_sees_board(DEPTH_CAMERA, Pose.identity(), SHAPE), 1000 * _BOARD_M, 1000 * _WALL_M)
    on_board = _sees_board(colour.camera, colour.from_depth or BESIDE.from_depth, shape, distortion)
    picture = np.where(on_board[..., None], (0, 0, 255), (255, 0, 0))
    return Frame(depth.astype(np.uint16), DEPTH_CAMERA, picture.astype(np.uint8), stamp_ns, "depth_optical")


def assert_colour_is_on_the_board(picture, depth):
    """To a pixel. The strip of wall that the board hides from the colour camera can only be red too."""
    board, red = depth < 1000 * (_BOARD_M + 0.1), picture[..., 2] > 128
    assert board.any()
    assert red[binary_erosion(board, np.ones((3, 3)))].all()
    assert not red[~binary_dilation(board, np.ones((3, 3)), iterations=1 + _HIDDEN_PX)].any()
