"""Without depth: a DETR that was trained on COCO."""

import cv2
import numpy as np
import torch

from depth_ped_detector.errors import InputError

from ..pretrained import as_imagenet, load_pretrained
from ..shot import Label
from .found import model_label

SURE, DOUBTFUL = 0.9, 0.05
_SHORT_SIDE, _LONG_SIDE = 480, 1067
# The original weights are named for timm's ResNet, which needs torchvision. transformers has the same network.
_FROM_TIMM = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    **{rf"model\.layer{n + 1}\.": f"model.encoder.stages.{n}.layers." for n in range(4)},
    **{rf"\.conv{n + 1}\.": f".layer.{n}.convolution." for n in range(3)},
    **{rf"\.bn{n + 1}\.": f".layer.{n}.normalization." for n in range(3)},
    r"\.downsample\.0\.": ".shortcut.convolution.",
    r"\.downsample\.1\.": ".shortcut.normalization.",
}


class PictureFinder:
    def __init__(self, name: str) -> None:
        from transformers import ResNetConfig

        backbone = ResNetConfig.from_dict({"out_features": ["stage4"]})
        self._network = load_pretrained(
            "DetrForObjectDetection", name, backbone_config=backbone, key_mapping=_FROM_TIMM
        )
        classes = {label: number for number, label in self._network.config.id2label.items()}
        if "person" not in classes:
            raise InputError(f"{name} has no class named person")
        self._person = classes["person"]

    def find(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Boxes (N, 4) and scores, best first, in an 8-bit BGR or grey picture."""
        size = np.array(picture.shape[1::-1])
        zoom = min(_SHORT_SIDE / size.min(), _LONG_SIDE / size.max())
        pixels = cv2.resize(
            picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        )
        with torch.inference_mode():
            outputs = self._network(as_imagenet([pixels]))
        scores, boxes = outputs.logits[0].softmax(1)[:, self._person].numpy(), outputs.pred_boxes[0].numpy()
        low, high = ((boxes[:, :2] + side * boxes[:, 2:] / 2).clip(0, 1) * size for side in (-1, 1))
        boxes = np.hstack([low, high - low])
        kept = np.array(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), DOUBTFUL, 0.7), int).ravel()
        return boxes[kept], scores[kept]

    def labels(self, picture: np.ndarray) -> list[Label]:
        return [model_label(box, score, score >= SURE) for box, score in zip(*self.find(picture), strict=True)]
