"""What a user can set of the guard."""

from dataclasses import dataclass

from ..options import Options, setting
from .footprint import Footprint

GUARD = "people_guard"
UNGUARDED = "cmd_vel_unguarded"


@dataclass(frozen=True)
class GuardSettings(Options):
    robot_radius: float = setting(0.3, "Metres, for a round robot.", (0.01, 10))
    footprint: str = setting("", "The corners of any other robot in `base_frame`, as `[[x, y], ...]`.")
    deceleration: float = setting(1.0, "How hard the base brakes, in m/s².", (0.05, 50))
    clearance: float = setting(0.2, "The robot drives no nearer to a person than this many metres.", (0, 5))
    near_distance: float = setting(1.0, "Within this many metres of a person, `near_speed` holds.", (0, 8))
    near_speed: float = setting(0.29, "The top speed near a person, in m/s.", (0, 10))
    patience: float = setting(120.0, "Seconds to wait for people or a camera, before Nav2's recoveries.", (0, 86400))
    stamped: bool = setting(False, "Whether velocities are `TwistStamped`, not `Twist`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.outline()

    def outline(self) -> Footprint:
        return Footprint(self.robot_radius, self.footprint)
