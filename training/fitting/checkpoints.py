"""Saves a detector's training, so that a kill loses minutes of it at most."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from torch import Tensor

from depth_ped_detector.console import progress, say
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.painting.tensor_files import DAMAGE, read_tensors, write_tensors

from .descent import Descent, named_under

FORMAT_VERSION = 1
_KEY = "detector_checkpoint"


class Checkpoint:
    """Holds each network that has been trained so far. Without a file, it saves nothing."""

    def __init__(self, file: Path | None = None, every_seconds: float = 120) -> None:
        self.file, self._every_seconds = file, every_seconds
        self._tensors: dict[str, Tensor] = {}
        if file and file.exists():
            try:
                self._tensors = read_tensors(file, _KEY, FORMAT_VERSION)[1]
            except DAMAGE as error:
                raise InputError(f"cannot resume from {file}: {str(error)[:500]}") from error
            say(f"going on from {file}")

    @classmethod
    def beside(cls, output: Path, datasets: Sequence[DepthDataset], *settings: object) -> "Checkpoint":
        """Its name comes from the labels and the settings, so that only the same run finds it."""
        digest = hashlib.sha256(repr(settings).encode())
        for dataset in datasets:
            digest.update(dataset.file.read_bytes())
        return cls(output.with_name(f"{output.name}.{digest.hexdigest()[:8]}.checkpoint"))

    def steps(self, name: str, descent: Descent) -> Iterator[int]:
        """The steps that are still to be taken, after `descent` has been put back where it was."""
        if saved := named_under(name, self._tensors):
            try:
                descent.restore(saved)
            except DAMAGE as error:
                raise InputError(f"cannot resume from {self.file}: {str(error)[:500]}") from error
        saved_at = time.monotonic()
        for step in progress(range(descent.done, descent.steps), f"Training {name}"):
            yield step
            if self.file and (descent.done == descent.steps or time.monotonic() - saved_at > self._every_seconds):
                self._save(self.file, name, descent)
                saved_at = time.monotonic()

    def _save(self, file: Path, name: str, descent: Descent) -> None:
        others = {key: value for key, value in self._tensors.items() if not key.startswith(f"{name}.")}
        self._tensors = others | {f"{name}.{key}": value.cpu().clone() for key, value in descent.state().items()}
        write_tensors(file, _KEY, FORMAT_VERSION, {}, self._tensors)

    def remove(self) -> None:
        if self.file:
            self.file.unlink(missing_ok=True)
