"""Other people's models, from the Hugging Face hub or a folder."""

from typing import Any

from depth_ped_detector.errors import InputError


def load_pretrained(kind: str, name: str) -> Any:
    """`kind` names a class of the transformers library."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(name, use_safetensors=True, dtype=torch.float32).eval()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the pretrained model {name}: {error}") from error
