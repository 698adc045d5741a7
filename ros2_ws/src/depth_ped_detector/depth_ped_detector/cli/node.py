"""`depth-ped node`."""

import typer


def node(context: typer.Context) -> None:
    """Run the ROS 2 node. Takes --ros-args."""
    from ..ros.node import run

    run(context.args)
