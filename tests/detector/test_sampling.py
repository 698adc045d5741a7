"""The grid, the patches and the anchors' outline against their definitions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import Intrinsics
from depth_ped_detector.detect import windows
from depth_ped_detector.detect.anchors import propose
from depth_ped_detector.geometry.roll import upright
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.grid import Grid
from depth_ped_detector.sensing.images import read_only
from depth_ped_detector.sensing.view import View

SIDES, ROLLS = st.integers(16, 150), st.sampled_from([0, 30, 90, 180])


def speckled(height, width, seed):
    rng = np.random.default_rng(seed)
    return read_only(rng.integers(500, 5000, (height, width)) * (rng.random((height, width)) > 0.2), np.uint16)


def nearest(image, columns, rows):
    """The pixels under points, with the edge repeated; and whether each point is inside."""
    height, width = image.shape
    inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    return image[rows.clip(0, height - 1).astype(int), columns.clip(0, width - 1).astype(int)], inside


@given(SIDES, SIDES, st.integers(60, 600), ROLLS)
def test_a_cell_holds_the_pixel_at_its_centre_or_else_at_its_corner(height, width, focal, roll):
    depth = speckled(height, width, focal)
    turned = upright(Intrinsics(focal, focal, width / 2, height / 2), depth.shape, roll)
    grid = Grid.thin(depth, turned)
    cells = np.stack(np.indices(grid.metres.shape)[::-1], -1)
    (centres, inside), (corners, _) = (
        nearest(depth, *np.moveaxis((cells + within) * grid.steps @ turned.to_pixels[:, :2].T + shift, -1, 0))
        for within, shift in ((0.5, turned.to_pixels[:, 2] + 1e-3), (0, turned.to_pixels[:, 2] + 1e-3))
    )
    is_same = (grid.millimetres == np.where(centres, centres, corners)) & (grid.in_view == inside)
    assert is_same.mean() > 0.995  # rounding moves a point that lies on a pixel's edge
    np.testing.assert_allclose(grid.metres, grid.millimetres / 1000 * grid.in_view, rtol=1e-6)


@given(SIDES, SIDES, ROLLS, st.integers(0, 99))
def test_a_patch_codes_the_nearest_pixels(height, width, roll, seed):
    depth, camera = speckled(height, width, seed), Intrinsics(100, 100, width / 2, height / 2)
    anchors = np.random.default_rng(seed).uniform((0, 0, 0.5), (width, height, 5), (3, 3)).astype(np.float32)
    places = windows.place(anchors, camera, upright(camera, depth.shape, roll).to_pixels)
    points = np.stack([*np.meshgrid(windows.PATCH.xs, windows.PATCH.ys), np.ones((48, 32))])
    pixels = np.einsum("nat,tyx->anyx", places, points)
    values, inside = nearest(depth, *pixels)
    relative = values - 1000 * anchors[:, 2, None, None]
    codes = np.where(values, 126 + 126 * relative / (np.abs(relative) + 500), windows.HOLE)
    expected = np.where(inside, codes, windows.OUTSIDE)
    is_clear = (np.abs(pixels - pixels.round()) > 0.02).all(0)  # of a pixel's edge
    found = windows.patches(depth, anchors, places, windows.PATCH)
    np.testing.assert_allclose(found[is_clear], expected[is_clear], atol=0.501)


@given(st.integers(40, 100), st.floats(0, 1), st.integers(5, 40))
def test_a_post_gets_an_anchor_on_its_top_in_any_column(width, across, top):
    depth, left = np.full((60, width), 8000, np.uint16), round(across * (width - 6))
    depth[top:, left : left + 6] = 2000
    anchors = propose(View.of(Frame(depth, Intrinsics(100, 100, width / 2, 30))).grid)
    np.testing.assert_allclose(anchors[anchors[:, 2] < 3], [(left + 2.5, top, 2)], rtol=1e-6)
