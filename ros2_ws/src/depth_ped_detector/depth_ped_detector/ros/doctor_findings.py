"""What `depth-ped doctor` says of one subject."""

from dataclasses import dataclass, field

from ..console import printable

OK, WARN, FAIL = "ok", "warn", "FAIL"  # the node works; it works with a change, or less well; it can't work


@dataclass(frozen=True)
class Finding:
    level: str
    subject: str
    text: str
    parameters: dict[str, str] = field(default_factory=dict)  # that the node needs because of it

    def __str__(self) -> str:
        return f"  {self.level:<5}{self.subject:<13}{printable(self.text)}"
