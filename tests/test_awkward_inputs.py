"""The shared cases: the reference's frames in the forms that users bring."""

import numpy as np
import pytest
from helpers import SHARED, needs_shared

from depth_ped_detector import Intrinsics
from depth_ped_detector.io.sources import open_frames
from depth_ped_detector.settings import Settings

pytestmark = needs_shared
CAMERA = Intrinsics(287, 287, 159.5, 119.5)


def frames_of(name, intrinsics=None, unit=0.0):
    with open_frames(SHARED / "cases" / name, Settings(depth_unit=unit), intrinsics=intrinsics) as frames:
        return list(frames)


@pytest.mark.parametrize(
    "case",
    [
        ["realsense_viewer_old/viewer.bag"],
        ["realsense_viewer_new/viewer.bag"],
        ["realsense_viewer_quarter_mm/viewer.bag"],
        ["orbbec_viewer/viewer.bag", CAMERA],
        ["ros1_in_mcap/converted.mcap"],
        ["tum_folder/set", CAMERA, 0.0002],
        ["zero_stamps/bag"],
        ["zstd_transport/bag"],
    ],
    ids=lambda case: case[0],
)
def test_each_gives_the_references_frames(case):
    for found, expected in zip(frames_of(*case), frames_of("reference/bag"), strict=True):
        assert (found.stamp_ns, found.camera) == (expected.stamp_ns, expected.camera)
        np.testing.assert_array_equal(found.depth, expected.depth)
