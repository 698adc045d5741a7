"""Which of a recording's pictures the augmentor takes, and on which pixels."""

import cv2
import numpy as np
import recorders
from boards import BESIDE, assert_colour_is_on_the_board, board_frame

from psgan_augmentor.inputs.bags import BagInput
from psgan_augmentor.settings import Settings


def test_a_viewers_colour_reaches_the_augmentor_registered_and_cropped_to_the_common_view(tmp_path):
    file = recorders.realsense_bag(tmp_path / "a.bag", [board_frame()], 0.00025, colour=BESIDE)
    (shot,) = BagInput(file, "a", Settings())
    assert_colour_is_on_the_board(shot.picture, shot.depth)
    assert shot.picture.any(axis=2).all()
    rows, columns = np.nonzero(shot.depth < 2000)
    centre = shot.camera.unproject(columns, rows, np.full(len(rows), 1.5)).mean(axis=0)
    np.testing.assert_allclose(centre, (0.1, -0.05, 1.5), atol=0.01)


def test_colour_that_nothing_calibrates_is_used_only_on_the_users_word(tmp_path):
    frame = board_frame()
    recorders.png_folder(tmp_path, [frame], listed=True)
    cv2.imwrite(str(tmp_path / "colour.png"), frame.intensity)
    (tmp_path / "rgb.txt").write_text("1.02 colour.png\n")
    given = {"intrinsics": "140,140,79.5,59.5", "depth_unit": 0.001}
    (alone,) = BagInput(tmp_path, "a", Settings(**given))
    (both,) = BagInput(tmp_path, "a", Settings(depth_topic="/depth", image_topic="/rgb", **given))
    assert alone.picture is None
    np.testing.assert_array_equal(both.picture, frame.intensity)
