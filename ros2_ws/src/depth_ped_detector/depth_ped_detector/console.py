"""How the commands talk to people: progress and errors go to standard error."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from .errors import InputError

if TYPE_CHECKING:  # the node runs without Typer
    import typer

Item = TypeVar("Item")


def say(message: str) -> None:
    print(" ".join(message.split()), file=sys.stderr, flush=True)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    from rich.console import Console
    from rich.progress import Progress

    # Results may go to standard output, which Rich would otherwise take over.
    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=description)


def command_group(description: str) -> "typer.Typer":
    import typer

    return typer.Typer(
        help=description,
        no_args_is_help=True,
        rich_markup_mode=None,
        add_completion=False,
        pretty_exceptions_enable=False,
    )


def run_command(app: Callable[[], object]) -> None:
    """The one place where an expected error becomes a line and an exit status."""
    # OpenCV and FFmpeg would print their own lines beside ours.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    try:
        app()
    except (InputError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)
    except ModuleNotFoundError as error:
        extra = "ros" if str(error.name).startswith("rclpy") or "_msgs" in str(error.name) else "train"
        say(f"error: {error.name} is not installed: in the project's folder, run pip install '.[{extra}]'")
        sys.exit(1)
