"""The output folder. Frames go into a journal one by one, so a run can stop at any moment and go on later."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from depth_ped_detector.errors import InputError
from depth_ped_detector.files import DRAFT_PREFIX, check_version, parse_json, regular_file, replacing

from . import indexes
from .formats import Encoded

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_JOURNAL, _RESERVE, _DRAFT = ".journal.jsonl", ".reserve", f"{DRAFT_PREFIX}frame"
_BASE_RESERVE = 2**18


def saved_manifest(path: Path, job: dict[str, Any]) -> dict[str, Any] | None:
    """That of this job's earlier run, or None for a new folder. Any other folder is refused."""
    file = path / MANIFEST
    if not file.exists():
        # A run that was killed in its first moment leaves a draft.
        if path.exists() and any(not entry.name.startswith(DRAFT_PREFIX) for entry in path.iterdir()):
            raise InputError(f"{path} holds other files: choose a new folder")
        return None
    try:
        saved = parse_json(regular_file(file).read_bytes())
        check_version(saved["version"], FORMAT_VERSION)
        changed = [name for name, value in job.items() if saved["job"].get(name, value) != value]
        manifest: dict[str, Any] = saved | {"complete": bool(saved["complete"])}
        if manifest["complete"] and not all(map(_is_tally, [saved["left_out"], *saved["counts"].values()])):
            raise ValueError("its counts are not numbers")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is not the augmentor's ({error}): choose a new folder") from error
    if changed:
        raise InputError(f"{path} holds a run with other {', '.join(changed)}: choose a new folder")
    return manifest


def _is_tally(counts: dict[str, Any]) -> bool:
    return all(isinstance(count, int) for count in counts.values())


class Folder(ExitStack):
    """On leaving, however that comes about, it writes the indexes of the frames that it has."""

    def __init__(self, path: Path, job: dict[str, Any], categories: list[str]) -> None:
        """`job` is all that decides the frames. A folder of any other job is refused."""
        super().__init__()
        self.path, self._categories = path, categories
        saved = saved_manifest(path, job)
        self.manifest: dict[str, Any] = saved or {"version": FORMAT_VERSION, "job": job, "complete": False}
        self.done = 0
        if not saved:
            self._write_manifest()
        if self.manifest["complete"]:
            return
        for name in (_JOURNAL, _RESERVE, _DRAFT):
            if (path / name).exists():
                regular_file(path / name)
        self._journal = self.enter_context((path / _JOURNAL).open("ab", buffering=0))
        try:
            fcntl.flock(self._journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            self.close()
            raise InputError(f"another run is writing to {path}") from error
        self._length = 0
        for line in self._lines():
            self._check_entry(line)
            self.done, self._length = self.done + 1, self._length + len(line)
        self._journal.truncate(self._length)
        self.callback(self._finish)
        # Space for the indexes, which is given back when they are written: a full disk can't lose the labels.
        self._reserve = self.enter_context((path / _RESERVE).open("wb"))
        self._keep_space(_BASE_RESERVE + self._length)

    def _check_entry(self, line: bytes) -> None:
        try:
            parse_json(line)["labels"]
        except (ValueError, KeyError, TypeError) as error:
            self.close()
            raise InputError(f"{self.path / _JOURNAL} is damaged ({error}): choose a new folder") from error

    def add(self, frame: Encoded) -> None:
        entry = {"split": frame.split, "image": frame.record, "labels": frame.labels, "preview": frame.preview}
        line = (json.dumps(entry) + "\n").encode()
        try:
            self._keep_space(len(line) + 40 * len(frame.labels))
            for name, data in frame.files.items():
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (self.path / _DRAFT).write_bytes(data)
                (self.path / _DRAFT).replace(self.path / name)
            if self._journal.write(line) < len(line):
                raise OSError("No space left on device")
        except BaseException:
            self._journal.truncate(self._length)
            for name in [*reversed(frame.files), _DRAFT]:
                (self.path / name).unlink(missing_ok=True)
            raise
        self.done, self._length = self.done + 1, self._length + len(line)

    def _keep_space(self, size: int) -> None:
        self._reserve.raw.write(bytes(size))

    def _lines(self) -> Iterator[bytes]:
        with (self.path / _JOURNAL).open("rb") as file:
            yield from (line for line in file if line.endswith(b"\n"))

    def _finish(self) -> None:
        (self.path / _RESERVE).unlink(missing_ok=True)
        indexes.write(self.path, lambda: map(json.loads, self._lines()), self.manifest, self._categories)
        self._write_manifest()
        if self.manifest["complete"]:
            (self.path / _JOURNAL).unlink()

    def _write_manifest(self) -> None:
        with replacing(self.path / MANIFEST) as draft:
            draft.write_text(json.dumps(self.manifest, indent=1))
