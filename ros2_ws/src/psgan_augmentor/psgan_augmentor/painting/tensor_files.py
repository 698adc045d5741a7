"""safetensors files with a versioned JSON header: generators and their checkpoints."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from depth_ped_detector.files import check_version, parse_json, regular_file, replacing

# What a wrong file may raise.
DAMAGE = (SafetensorError, LookupError, ValueError, TypeError, AttributeError, OverflowError, RuntimeError)


def write_tensors(path: Path, kind: str, version: int, header: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    metadata = {kind: json.dumps({"version": version} | header)}
    with replacing(path) as draft:
        draft.write_bytes(save({name: value.cpu().contiguous() for name, value in tensors.items()}, metadata))


def read_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Tensor]]:
    with safe_open(regular_file(path), "pt") as file:
        header = parse_json((file.metadata() or {})[kind])
    check_version(header["version"], version)
    return header, load_file(path)
