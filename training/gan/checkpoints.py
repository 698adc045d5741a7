"""Saves a run so that a kill loses minutes at most, and resumes only the run that was saved."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from depth_ped_detector.errors import InputError
from depth_ped_detector.files import replacing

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
            header = {_KEY: json.dumps({"version": FORMAT_VERSION, "step": self._run.done, "settings": self._settings})}
            with replacing(self._file) as draft:
                draft.write_bytes(save({name: value.cpu().contiguous() for name, value in tensors.items()}, header))

    def resume(self) -> bool:
        if not self._file.exists():
            return False
        try:
            with safe_open(self._file, "pt") as file:
                header = json.loads((file.metadata() or {})[_KEY])
            if header["version"] != FORMAT_VERSION:
                raise InputError(f"its format is version {header['version']}, and this release reads {FORMAT_VERSION}")
            saved = header["settings"]
            changed = [
                f"{name} was {saved[name]}" for name in saved if saved[name] != self._settings.get(name, saved[name])
            ]
            if changed:
                raise InputError(f"it is of another run ({'; '.join(changed)}): repeat those, or choose a new folder")
            self._run.restore(load_file(self._file), int(header["step"]))
        except (SafetensorError, KeyError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"cannot resume from {self._file}: {error}") from error
        return True
