"""Where training runs: the CPU or CUDA, alone or as one of torchrun's processes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from depth_ped_detector.errors import InputError
from psgan_augmentor.painting.painter import cpu_has_bfloat16

_BATCH, _FEWEST_STEPS = 256, 3000


@dataclass(frozen=True)
class Device:
    handle: torch.device
    rank: int = 0
    processes: int = 1

    @classmethod
    def named(cls, name: str = "auto") -> Device:
        if name not in ("auto", "cpu", "cuda"):
            raise InputError(f"unknown device {name!r}: choose auto, cpu or cuda")
        if name == "cuda" and not torch.cuda.is_available():
            raise InputError("this build of torch finds no CUDA device")
        if name == "cpu" or not torch.cuda.is_available():
            return cls(torch.device("cpu"))
        torch.cuda.set_device(index := int(os.environ.get("LOCAL_RANK", 0)))
        return cls(torch.device("cuda", index))

    @property
    def is_cuda(self) -> bool:
        return self.handle.type == "cuda"

    @contextmanager
    def joined(self) -> Iterator[Device]:
        """With torchrun's other processes, if there are any."""
        if not distributed.is_torchelastic_launched():
            yield self
            return
        distributed.init_process_group("nccl" if self.is_cuda else "gloo")
        try:
            yield Device(self.handle, distributed.get_rank(), distributed.get_world_size())
        finally:
            distributed.destroy_process_group()

    def mixed_precision(self) -> torch.autocast:
        fast = torch.cuda.is_bf16_supported(False) if self.is_cuda else cpu_has_bfloat16()
        return torch.autocast(self.handle.type, torch.bfloat16, enabled=fast)

    def batch_for(self, samples: int) -> int:
        """A GPU takes no longer for thousands of small patches than for hundreds, but a run needs its steps."""
        return min(max(samples // _FEWEST_STEPS // _BATCH, 1), 16) * _BATCH if self.is_cuda else _BATCH

    def average(self, tensors: Iterable[Tensor]) -> None:
        """Over all processes, in place."""
        if self.processes > 1:
            tensors = list(tensors)
            distributed.all_reduce(total := torch.cat([tensor.flatten() for tensor in tensors]))
            for tensor, part in zip(tensors, total.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(part.view(tensor.shape) / self.processes)

    def gather(self, tensor: Tensor) -> Tensor:
        """Every process's value, stacked."""
        parts = [tensor.contiguous().clone() for _ in range(self.processes)]
        if self.processes > 1:
            distributed.all_gather(parts, tensor.contiguous())
        return torch.stack(parts)
