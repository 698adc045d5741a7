"""Saves a run so that a kill loses minutes at most, and resumes only the run that was saved."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from depth_ped_detector.errors import InputError
from psgan_augmentor.painting.tensor_files import DAMAGE, read_tensors, write_tensors

from .patches import Patches
from .run import Run

FORMAT_VERSION = 1
FILE_NAME = "checkpoint.safetensors"
_KEY = "psgan_checkpoint"


class Checkpoints:
    def __init__(self, folder: Path, run: Run, patches: Patches) -> None:
        self._file, self._run = folder / FILE_NAME, run
        settings = asdict(run.recipe) | {"processes": run.device.processes, "people": patches.fingerprint}
        del settings["samples"]  # a run may be made longer or shorter
        self._settings: dict[str, Any] = json.loads(json.dumps(settings))

    def save(self) -> None:
        tensors = self._run.state()
        if self._run.device.rank == 0:
            header = {"step": self._run.done, "settings": self._settings}
            write_tensors(self._file, _KEY, FORMAT_VERSION, header, tensors)

    def resume(self) -> bool:
        if not self._file.exists():
            return False
        try:
            header, tensors = read_tensors(self._file, _KEY, FORMAT_VERSION)
            saved = header["settings"]
            changed = [f"{name} was {value}" for name, value in saved.items() if value != self._settings.get(name)]
            if changed:
                raise InputError(f"it is of another run ({'; '.join(changed)}): repeat those, or choose a new folder")
            self._run.restore(tensors, int(header["step"]))
        except DAMAGE as error:
            raise InputError(f"cannot resume from {self._file}: {str(error)[:500]}") from error
        return True
