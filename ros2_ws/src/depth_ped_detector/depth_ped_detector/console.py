"""How the commands talk to people: progress and errors go to standard error."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable
from dataclasses import fields
from inspect import Parameter, Signature, signature
from operator import length_hint
from typing import TYPE_CHECKING, Annotated, TypeVar

from .errors import InputError
from .options import Options

if TYPE_CHECKING:  # the node runs without Typer
    import typer

Item = TypeVar("Item")
Command = TypeVar("Command", bound=Callable[..., None])
PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True}  # for --ros-args
_PROJECT = "depth-ped-detector"
_EXTRAS = {"ray": "ray"}


def printable(text: str) -> str:
    """One line, in which the escape codes of a file's or a topic's name are spelled out, and not obeyed."""
    line = " ".join(text.split())
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in line)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def progress(
    items: Iterable[Item], description: str, total: int | None = None, done: Callable[[Item], int] | None = None
) -> Iterable[Item]:
    """`done` tells how far an item is, where that isn't its number."""
    from rich.console import Console
    from rich.progress import Progress

    # Results may go to standard output, which Rich would otherwise take over.
    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total or length_hint(items) or None)
        for count, item in enumerate(items, 1):
            yield item
            bar.update(task, completed=done(item) if done else count)
        bar.update(task, completed=1, total=1)


def options_of(kind: type[Options], *only: str) -> Callable[[Command], Command]:
    """Turns a command's `**options` into one option for each setting, or for `only` these."""
    import typer

    def decorate(command: Command) -> Command:
        own = [p for p in signature(command).parameters.values() if p.kind is not Parameter.VAR_KEYWORD]
        for setting in (setting for setting in fields(kind) if not only or setting.name in only):
            choices = "|".join(setting.metadata["choices"]) or None
            option = typer.Option("--" + setting.name.replace("_", "-"), help=setting.metadata["help"], metavar=choices)
            annotation = Annotated[type(setting.default), option]  # type: ignore[valid-type]
            own.append(Parameter(setting.name, Parameter.KEYWORD_ONLY, default=setting.default, annotation=annotation))
        command.__signature__ = Signature(own)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
        return command

    return decorate


def command_group(description: str) -> "typer.Typer":
    import typer

    return typer.Typer(
        help=description,
        no_args_is_help=True,
        rich_markup_mode=None,
        add_completion=False,
        pretty_exceptions_enable=False,
    )


def run_command(app: Callable[[], object], extra: str = "train") -> None:
    """The one place where an expected error becomes a line and an exit status. `extra` holds its imports."""
    # OpenCV and FFmpeg would print their own lines beside ours.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    try:
        app()
    except (InputError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        extra = "ros" if package == "rclpy" or package.endswith("_msgs") else _EXTRAS.get(package, extra)
        say(f"error: {error.name} is not installed: {_how_to_install(extra)}")
        sys.exit(1)


def _how_to_install(extra: str) -> str:
    from importlib.metadata import distributions

    # The name is safe only where pip has installed the project: it isn't on PyPI, and colcon's build has no extras.
    if any(extra in found.metadata.get_all("Provides-Extra", []) for found in distributions(name=_PROJECT)):
        return f"run {shlex.quote(sys.executable)} -m pip install '{_PROJECT}[{extra}]'"
    return "source your ROS 2 distribution" if extra == "ros" else "in the project's folder, run make ros-gan"
