import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from depth_ped_detector.detect.network import Layer, Network
from depth_ped_detector.detect.windows import CODE_CHANNELS


def in_floats(network, patches):
    values = CODE_CHANNELS[patches].astype(float)
    for index, layer in enumerate(network.layers):
        border = (layer.padding, layer.padding)
        padded = np.pad(values.clip(0, 32) if index else values, ((0, 0), border, border, (0, 0)))
        windows = sliding_window_view(padded, layer.weights.shape[:2], (1, 2))[:, :: layer.stride, :: layer.stride]
        values = np.tensordot(windows, layer.weights, ((4, 5, 3), (0, 1, 2))) + layer.bias
    return values[:, 0, 0]


def test_fixed_point_keeps_the_shipped_networks_answers(detector, frame):
    rows, columns = np.ogrid[:48, :32]
    patches = np.array([frame.depth[2 * rows + 20, 2 * columns + 9 * n] // 32 for n in range(21)], np.uint8)
    for network in (detector.model.screen, detector.model.verifier):
        np.testing.assert_allclose(network(patches), in_floats(network, patches), atol=0.05, rtol=0.01)


@given(st.integers(0, 9), st.integers(1, 4), st.integers(1, 3), st.sampled_from([0.0, 0.05, 100.0]), st.integers(0, 99))
def test_any_network_matches_floats_and_no_sum_overflows(count, size, stride, mean, seed):
    rng, side = np.random.default_rng(seed), (8 + 2 * (size // 2) - size) // stride + 1
    shapes = [((size, size, 3, 32), stride, size // 2), ((1, 1, 32, 64), 1, 0), ((side, side, 64, 32), 1, 0)]
    network = Network(tuple(Layer(rng.normal(mean, 0.1, s), rng.normal(0, 1, s[3]), *steps) for s, *steps in shapes))
    patches = rng.integers(0, 256, (count, 8, 8), np.uint8)
    expected = in_floats(network, patches)
    np.testing.assert_allclose(network(patches), expected, atol=0.05 * np.abs(expected).max(initial=1))
