"""The whole pipeline: inputs in, a data set out. The command and the node are shells on it."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset, is_dataset
from depth_ped_detector.io.exports import TRAIN, VALIDATION, root_of
from depth_ped_detector.pictures import fit_mask, read_mask

from .augmenter import Augmenter
from .finding.emptiness import refuse_people
from .finding.pictures import PictureFinder
from .inputs.bags import BagInput
from .inputs.datasets import DatasetInput
from .inputs.splits import kept_splits, validation_starts, with_splits
from .outputs.folder import Folder, saved_manifest
from .outputs.formats import Encoded, encode
from .painting.generator import model_digest
from .painting.painter import Painter
from .render.bodies import load_bodies
from .settings import SPEED_ONLY, Settings
from .shot import Shot
from .workers import in_order, running_cluster

_PREVIEWS = 24  # of the first frames, and as many again spread over all


@dataclass(frozen=True)
class Step:
    done: int  # frames of the input, those left out included
    preview: bytes | None = None  # JPEG


class Job:
    """Checks every input when it is made. `run` then writes the data set."""

    def __init__(self, inputs: Sequence[Path | DepthDataset], output: Path, settings: Settings) -> None:
        self.output, self._settings, self._categories = output.expanduser(), settings, ["person"]
        if settings.false_alarms and not settings.no_people:
            raise InputError("--false-alarms goes with --no-people")
        if settings.ray_address:
            running_cluster(settings.ray_address)
        self._inputs = self._open([part for source in inputs for part in _parts(source)])
        self.total = sum(map(len, self._inputs)) * settings.copies
        self._walkable = _read_walkable(Path(settings.walkable).expanduser()) if settings.walkable else None
        self._painter = Painter(settings.model)
        self._left_out, self._problems = Counter[str](), dict[str, str]()
        self.manifest = saved_manifest(self.output, self._description()) or {}
        if settings.no_people and not settings.false_alarms and not self.manifest.get("complete"):
            refuse_people([source for source in self._inputs if isinstance(source, BagInput)], settings)

    def _open(self, sources: Sequence[Path | DepthDataset]) -> list[BagInput | DatasetInput]:
        paths = [(source if isinstance(source, Path) else source.file).resolve() for source in sources]
        if len(set(paths)) < len(paths):
            raise InputError("an input is named twice, and could end up in both splits: use --copies")
        names = [root_of(path).name if path.suffix.lower() == ".json" else path.name for path in paths]
        names = [f"{name}-{index}" if names.count(name) > 1 else name for index, name in enumerate(names)]
        inputs = [
            BagInput(source, name, self._settings)
            if isinstance(source, Path)
            else DatasetInput(source, name, self._settings, self._categories)
            for source, name in zip(sources, names, strict=True)
        ]
        bags = [source for source in inputs if isinstance(source, BagInput)]
        for bag, start in zip(bags, validation_starts(list(map(len, bags)), self._settings.validation), strict=True):
            bag.validation_start = start
        sets = [source for source in inputs if isinstance(source, DatasetInput)]
        splits = kept_splits([source for source in sources if isinstance(source, DepthDataset)])
        for dataset, split in zip(sets, splits, strict=True):
            dataset.split = split
        return inputs

    def run(self) -> Generator[Step, None, None]:
        settings = self._settings
        with Folder(self.output, self._description(), self._categories) as folder:
            self.manifest = folder.manifest
            if folder.manifest["complete"]:
                return
            folder.manifest |= {"left_out": self._left_out, "problems": self._problems}
            blind = any(isinstance(source, BagInput) and not source.topics.depth for source in self._inputs)
            finder = PictureFinder(settings.finder) if blind and not settings.no_people else None
            load_bodies()
            work = partial(_work, Augmenter(settings, self._painter, finder))
            spacing = max(self.total // _PREVIEWS, 1)
            tasks = ((shot, n < _PREVIEWS or n % spacing == 0) for n, shot in enumerate(self._shots()))
            frames = in_order(work, islice(tasks, folder.done, None), settings.workers, settings.ray_address)
            with closing(frames):
                for frame in frames:
                    folder.add(frame)
                    yield Step(folder.done + self._left_out.total() * settings.copies, frame.files.get(frame.preview))
            if self._problems:
                raise InputError(f"{'; '.join(self._problems.values())}. The {folder.done} frames written are valid")
            if not folder.done:
                raise InputError(f"no frame was usable: {', '.join(self._left_out)}")
            folder.manifest["complete"] = True

    def _shots(self) -> Iterator[Shot]:
        """A damaged input costs only its own remaining frames."""
        for number, source in enumerate(self._inputs):
            try:
                for index, shot in enumerate(source):
                    if isinstance(shot, Shot) and shot.picture is None and self._settings.format == "yolo":
                        shot = "only depth, which YOLO can't hold"
                    if isinstance(shot, str):
                        self._left_out[shot] += 1
                        continue
                    if self._walkable is not None:
                        shot = replace(shot, walkable=fit_mask(self._walkable, shot.shape, "the walkable mask"))
                    yield from (replace(shot, key=(number, index, copy)) for copy in range(self._settings.copies))
            except InputError as error:
                self._problems[str(source.path)] = str(error)

    def _description(self) -> dict[str, Any]:
        described = {name: value for name, value in asdict(self._settings).items() if name not in SPEED_ONLY}
        described["inputs"] = [{"path": str(source.path.resolve()), "frames": len(source)} for source in self._inputs]
        described["model_sha256"] = model_digest(self._settings.model)
        return described

    def summary(self) -> str:
        counts = sum(map(Counter, self.manifest["counts"].values()), Counter[str]())
        counts.update({f"frames left out: {reason}": count for reason, count in self.manifest["left_out"].items()})
        listed = ", ".join(f"{count} {name}" for name, count in counts.items())
        hint = ""
        if "no ground" in listed:
            hint += " To give the ground, use --camera-height and --camera-pitch with depth, and --walkable without."
        if self._settings.format == "yolo" and not {TRAIN, VALIDATION} <= self.manifest["counts"].keys():
            hint += " data.yaml lacks train or val: add it before you train."
        return f"{self.output} holds {listed}. See {self.output / 'index.html'}.{hint}"


def _parts(source: Path | DepthDataset) -> list[Path | DepthDataset]:
    """Bags stay paths."""
    if isinstance(source, DepthDataset):
        return [source]
    paths = with_splits([source.expanduser()])
    return [DepthDataset(path, needs_people=False) if is_dataset(path) else path for path in paths]


def _work(augmenter: Augmenter, task: tuple[Shot, bool]) -> Encoded:
    return encode(augmenter.augment(task[0]), augmenter.settings.format, with_preview=task[1])


def _read_walkable(path: Path) -> np.ndarray:
    mask = read_mask(path)
    if not mask.any():
        raise InputError(f"{path} marks nothing as walkable: paint the ground white")
    return mask
