import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from depth_ped_detector.detect import cascade, features
from depth_ped_detector.detect.framing import Framing
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.detect.model import Model
from depth_ped_detector.detect.network import EDGES, LOGIT, Layer, Network
from depth_ped_detector.detect.windows import CODE_CHANNELS
from depth_ped_detector.kernels.histograms import from_lanes
from depth_ped_detector.kernels.simd import LANES
from depth_ped_detector.sensing.view import View


def in_floats(network, patches):
    values = CODE_CHANNELS[patches].astype(float)
    for index, layer in enumerate(network.layers):
        border = (layer.padding, layer.padding)
        padded = np.pad(values.clip(0) if index else values, ((0, 0), border, border, (0, 0)))
        windows = sliding_window_view(padded, layer.weights.shape[:2], (1, 2))[:, :: layer.stride, :: layer.stride]
        values = np.tensordot(windows, layer.weights, ((4, 5, 3), (0, 1, 2))) + layer.bias
    return values[:, 0, 0]


def test_rounding_keeps_the_shipped_networks_answers(detector, frame):
    model, view = detector.model, View.of(frame)
    anchors = cascade.anchors_for(model.gate, view)
    patches = features.patches(view, anchors)
    close_ups = features.close_up_patches(view, Framing(anchors[:24]))
    for network, codes in ((model.screen, patches), (model.verifier, patches), (model.refiner, close_ups)):
        errors = network(codes) - in_floats(network, codes)
        assert np.sqrt(np.mean(errors[:, LOGIT] ** 2)) < 0.2
        assert np.abs(errors[:, EDGES]).mean() < 0.015


@given(st.integers(0, 40), st.sampled_from([4, 36, 64]), st.integers(0, 99))
def test_any_gate_matches_floats(count, units, seed):
    rng = np.random.default_rng(seed)
    gate = Gate(*(rng.normal(0, 0.1, shape).astype("f4") for shape in ((64, units), units, units + 1)))
    descriptors = rng.random((-(-count // LANES), 64, LANES), np.float32)
    expected = (from_lanes(descriptors, count) @ gate.weights + gate.bias).clip(0) @ gate.output[:-1] + gate.output[-1]
    np.testing.assert_allclose(gate.margins(descriptors, count), expected, atol=0.02)


def test_a_pickled_model_holds_nothing_that_suits_only_this_processor(detector):
    model = Model.load()
    unused = len(pickle.dumps((model.gate, model.screen)))
    assert len(pickle.dumps((detector.model.gate, detector.model.screen))) == unused


@given(st.integers(0, 9), st.integers(1, 4), st.integers(1, 3), st.sampled_from([0.0, 0.05, 100.0]), st.integers(0, 99))
def test_any_network_matches_floats_and_no_sum_overflows(count, size, stride, mean, seed):
    rng, side = np.random.default_rng(seed), (8 + 2 * (size // 2) - size) // stride + 1
    shapes = [((size, size, 3, 32), stride, size // 2), ((1, 1, 32, 64), 1, 0), ((side, side, 64, 32), 1, 0)]
    network = Network(tuple(Layer(rng.normal(mean, 0.1, s), rng.normal(0, 1, s[3]), *steps) for s, *steps in shapes))
    patches = rng.integers(0, 256, (count, 8, 8), np.uint8)
    expected = in_floats(network, patches)
    np.testing.assert_allclose(network(patches), expected, atol=0.05 * np.abs(expected).max(initial=1))


def test_weights_that_overflow_give_numbers():
    shapes = ((8, 8, 3, 32), (1, 1, 32, 32), (1, 1, 32, 32))
    network = Network(tuple(Layer(np.full(shape, 1e30, "f4"), np.zeros(32, "f4"), 1, 0) for shape in shapes))
    assert np.isfinite(network(np.full((1, 8, 8), 200, np.uint8))).all()
