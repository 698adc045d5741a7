"""What the trainer needs from a way of judging paintings."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from psgan_augmentor.painting.generator import Generator

from .batches import Batch

Losses = dict[str, Tensor]


class Objective(nn.Module, ABC):
    """`artists` go down the generator's losses, and `judges` down the discriminators'."""

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.artists, self.judges = nn.ModuleDict({"generator": generator}), nn.ModuleDict()

    def paint(self, batch: Batch) -> Tensor:
        return compose(self.artists["generator"], batch, batch.style)

    @abstractmethod
    def judge_losses(self, batch: Batch, fake: Tensor) -> Losses: ...

    @abstractmethod
    def artist_losses(self, batch: Batch, fake: Tensor) -> Losses: ...


def compose(generator: nn.Module, batch: Batch, style: Tensor) -> Tensor:
    """A guided generator paints only its silhouette; the paper's repaints the whole patch."""
    assert isinstance(generator, Generator)
    painted = generator(batch.background, batch.region, batch.noise, style).float()
    return batch.background.lerp(painted, batch.region) if generator.shape.guided else painted
