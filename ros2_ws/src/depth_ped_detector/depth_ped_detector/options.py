"""Settings that describe and check themselves, so that commands, nodes and launch files share one definition."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from .errors import InputError


def setting(default: Any, help: str, limits: tuple[float, float] | None = None, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"help": help, "limits": limits, "choices": choices})


@dataclass(frozen=True)
class Options:
    def __post_init__(self) -> None:
        for option in fields(self):
            name, value, kind = option.name, getattr(self, option.name), type(option.default)
            if kind is float and type(value) is int:
                object.__setattr__(self, name, value := float(value))
            if type(value) is not kind and not (kind is float and isinstance(value, float)):
                raise InputError(f"{name} must be a {kind.__name__}, got {value!r}")
            low, high = option.metadata["limits"] or (-math.inf, math.inf)
            if kind in (int, float) and not low <= getattr(self, name) <= high:
                raise InputError(f"{name} must be from {low} to {high}, got {value}")
            if (choices := option.metadata["choices"]) and value not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")

    @classmethod
    def help(cls) -> dict[str, str]:
        return {option.name: option.metadata["help"] for option in fields(cls)}

    @classmethod
    def parse(cls, texts: dict[str, str]) -> dict[str, Any]:
        """The checked values of those launch arguments that are settings."""
        values = {o.name: parse_setting(o.name, texts[o.name], type(o.default)) for o in fields(cls) if o.name in texts}
        cls(**values)
        return values


def parse_setting(name: str, text: str, kind: type) -> Any:
    """A value as typed after `name:=`."""
    truth = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}
    try:
        return truth[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError) as error:
        wanted = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise InputError(f"{name} must be {wanted}, got {text!r}") from error
