import os
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from depth_ped_detector.console import command_group, progress, run_command, say
from depth_ped_detector.errors import InputError

from .picture import draw
from .scenes import FAULTS, SCENES
from .scores import describe, load_runs

app = command_group("Drives a simulated robot with real Nav2, in real time. It needs a sourced ROS 2 with Nav2.")


@app.command()
def run(
    folder: Annotated[Path, typer.Argument(help="For the results. Runs that are there already are not repeated.")],
    launch_arguments: Annotated[list[str] | None, typer.Argument(help="Such as namespace:=r1.")] = None,
    stock: Annotated[bool, typer.Option(help="Without the detector.")] = False,
    scene: Annotated[list[str] | None, typer.Option(help=", ".join(SCENES))] = None,
    seeds: int = 10,
    first_seed: int = 0,
) -> None:
    """Drive each scene with each seed."""
    if missing := [name for name in ("launch_ros", "nav2_msgs") if not find_spec(name)]:
        say(f"skipped: this needs Nav2 and ros2 launch, and {missing[0]} is not installed")
        return
    if unknown := set(scene or ()) - set(SCENES):
        raise InputError(f"unknown scene {unknown.pop()!r}: choose from {', '.join(SCENES)}")
    names = scene or [name for name in SCENES if not (stock and name in FAULTS)]
    folder /= "stock" if stock else "ours"
    folder.mkdir(parents=True, exist_ok=True)
    jobs = [(name, seed) for seed in range(first_seed, first_seed + seeds) for name in names]
    _drive(jobs, folder, not stock, launch_arguments or [])


def _drive(jobs: list[tuple[str, int]], folder: Path, with_detector: bool, arguments: list[str]) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    from depth_ped_detector.ros.player import make_room_for_images
    from depth_ped_detector.settings import Settings

    from .runs import Simulation
    from .stack import Stack

    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_LOCALHOST_ONLY"] = "1" if os.environ.get("ROS_DISTRO") == "humble" else ""
    make_room_for_images()
    rclpy.init(args=[])
    given = dict(argument.split(":=", 1) for argument in arguments)
    node = rclpy.create_node("robot", namespace=given.get("namespace", ""))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    cameras = Settings(cameras=given.get("cameras", "")).camera_names() if with_detector else []
    simulation = Simulation(node, executor, cameras)
    simulation.enter(*jobs[0])
    with Stack(node, simulation.wait, with_detector, arguments, folder / f"launch-{os.getpid()}.log") as stack:
        stack.await_start()
        for name, seed in progress(jobs, "Driving"):
            if not (file := folder / f"{name}-{seed}.json").exists():
                simulation.drive(stack, name, seed, file)


@app.command()
def report(folder: Path) -> None:
    """Print the figures, and draw every run: a sheet for each scene, and one of each scene's first seed."""
    pairs: dict[str, dict[int, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for (name, side), runs in load_runs(folder).items():
        print(f"{name}, {side}: {describe(runs)}")
        for each in runs:
            pairs[name][each["seed"]][side] = each
    if not pairs:
        raise InputError(f"{folder} holds no runs")
    for name, seeds in pairs.items():
        draw(list(seeds.values()), folder / f"{name}.png")
    firsts = [pairs[name][min(pairs[name])] for name in SCENES if name in pairs and name not in FAULTS]
    if firsts:
        draw(firsts, folder / "scenes.png")


run_command(app)
