"""Opens whatever a user names as the input."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..console import say
from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..settings import Settings
from .bag import Bag
from .datasets import DepthDataset, is_dataset
from .recording import Recording
from .topics import Topics


@contextmanager
def open_frames(
    path: Path, settings: Settings, topics: Sequence[Topics] = (), intrinsics: Intrinsics | None = None
) -> Iterator[Recording | DepthDataset]:
    path = path.expanduser()
    if not is_dataset(path):
        with Bag(path, say) as bag:
            yield Recording(bag, settings, say, topics, intrinsics)
        return
    if settings.fixed_frame or settings.radial_depth or intrinsics or any(each != Topics() for each in topics):
        raise InputError("topics, intrinsics, radial depth and a fixed frame apply to bags, not to data sets")
    dataset = DepthDataset(path, settings.use_intensity, with_labels=False, depth_unit=settings.depth_unit)
    if not len(dataset):
        raise InputError(f"{dataset.file} lists no images")
    yield dataset
