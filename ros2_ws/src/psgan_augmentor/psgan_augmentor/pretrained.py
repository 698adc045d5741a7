"""Other people's models, from the Hugging Face hub or a folder."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from depth_ped_detector.errors import InputError

# Before transformers is imported. Otherwise the hub's client reports on this machine, and a conversion service on
# another host is asked for weights that are not safetensors.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"

_MEAN, _SPREAD = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)


def load_pretrained(kind: str, name: str, **options: Any) -> Any:
    """`kind` names a class of the transformers library."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options |= {"use_safetensors": True, "dtype": torch.float32, "output_loading_info": True}
    load = partial(getattr(transformers, kind).from_pretrained, name, **options)
    try:
        try:
            network, report = load(local_files_only=True)
        except OSError:  # only a model that isn't here yet is worth asking the hub for
            network, report = load()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot load the pretrained model {name}: {error}") from error
    # The library would fill the gaps with random numbers.
    if missing := [key for key in report["missing_keys"] if not key.endswith("num_batches_tracked")]:
        raise InputError(f"{name} is no {kind}: it lacks {len(missing)} weights, such as {min(missing)}")
    return network.eval()


def as_imagenet(pictures: Sequence[np.ndarray]) -> torch.Tensor:
    """A batch for such a model, from 8-bit BGR or grey pictures of one size."""
    rgb = np.stack([np.atleast_3d(picture)[..., ::-1] for picture in pictures]) / np.float32(255)
    return torch.from_numpy((rgb - _MEAN) / _SPREAD).permute(0, 3, 1, 2)
