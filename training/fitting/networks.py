"""The three small networks in torch, and their way to and from the detector's own kernel."""

import copy

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from depth_ped_detector.detect.network import CHANNEL_STEP, Layer, Network
from depth_ped_detector.detect.windows import CODE_CHANNELS

# Kernel, outputs, stride and padding of each layer before the last.
Shape = tuple[tuple[int | tuple[int, int], int, int, int], ...]
SCREEN: Shape = ((4, 32, 4, 1), (3, 32, 2, 1), (3, 64, 2, 1), ((3, 2), 96, 1, 0))
VERIFIER: Shape = (
    (4, 32, 2, 1),
    (2, 32, 2, 0),
    (3, 64, 2, 1),
    (3, 64, 1, 1),
    (3, 128, 2, 1),
    ((3, 2), 192, 1, 0),
)
REFINER: Shape = (
    (4, 32, 2, 1),
    (2, 32, 2, 0),
    (3, 32, 1, 1),
    (3, 64, 2, 1),
    (3, 64, 1, 1),
    (3, 128, 2, 1),
    (3, 128, 1, 0),
)


def build_network(shape: Shape) -> nn.Sequential:
    modules: list[nn.Module] = []
    inputs = CODE_CHANNELS.shape[1]
    for size, outputs, stride, padding in shape:
        modules += [nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs)]
        modules.append(nn.ReLU(inplace=True))
        inputs = outputs
    return nn.Sequential(*modules, nn.Conv2d(inputs, CHANNEL_STEP, 1))


def export_network(network: nn.Sequential) -> Network:
    """The network for the detector's own kernel, with batch norm folded into the weights."""
    modules = list(copy.deepcopy(network).cpu().eval())
    layers = []
    for module, following in zip(modules, [*modules[1:], None], strict=True):
        if isinstance(module, nn.Conv2d):
            fused = fuse_conv_bn_eval(module, following) if isinstance(following, nn.BatchNorm2d) else module
            assert fused.bias is not None
            weights = fused.weight.detach().permute(2, 3, 1, 0).contiguous().numpy()
            layers.append(Layer(weights, fused.bias.detach().numpy(), fused.stride[0], int(fused.padding[0])))
    return Network(tuple(layers))


def import_network(network: Network) -> nn.Sequential:
    modules: list[nn.Module] = []
    for layer in network.layers:
        height, width, inputs, outputs = layer.weights.shape
        convolution = nn.Conv2d(inputs, outputs, (height, width), layer.stride, layer.padding)
        weights = torch.from_numpy(layer.weights).permute(3, 2, 0, 1)
        convolution.load_state_dict({"weight": weights, "bias": torch.from_numpy(layer.bias)})
        modules += [convolution, nn.ReLU(inplace=True)]
    return nn.Sequential(*modules[:-1])
