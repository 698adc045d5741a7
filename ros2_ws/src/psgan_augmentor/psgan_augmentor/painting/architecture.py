"""All that it takes to rebuild a generator around its weights."""

from dataclasses import dataclass

from depth_ped_detector.errors import InputError

MAX_SIDE, MAX_CHANNELS = 1024, 256
WIDEST = 0.92  # the share of a patch's width that a person may fill, in training and in use


@dataclass(frozen=True)
class Architecture:
    kind: str  # "unet" or "styled"
    height: int  # of a patch
    width: int
    shortest: int  # people's heights in a patch, in pixels
    tallest: int
    channels: int  # of the first level
    levels: int
    guided: bool = False  # paints inside a silhouette, not a box
    styles: int = 0  # the length of the random code that picks a person's looks
    one_at_a_time: bool = False  # trained in batches of one, so batch norm needs each patch's own statistics

    def __post_init__(self) -> None:
        sides, sizes = (self.height, self.width), (self.shortest, self.tallest, self.channels, self.styles)
        sound = all(isinstance(number, int) for number in (*sides, *sizes, self.levels))
        sound = sound and self.kind in ("unet", "styled") and 2 <= self.levels <= 10 and 0 <= self.styles <= 1024
        sound = sound and all(0 < side <= MAX_SIDE and side % 2**self.levels == 0 for side in sides)
        if not (sound and 0 < self.shortest <= self.tallest <= self.height and 0 < self.channels <= MAX_CHANNELS):
            raise InputError(f"no generator has the shape {self}")
