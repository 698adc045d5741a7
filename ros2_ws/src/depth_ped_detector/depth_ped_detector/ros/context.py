"""Starts and stops rclpy, so that Ctrl-C exits quietly."""

from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.executors import ExternalShutdownException

from ..errors import InputError


@contextmanager
def ros_context(arguments: list[str]) -> Iterator[None]:
    if arguments and arguments[0] != "--ros-args":
        raise InputError(f"unknown argument {arguments[0]}: ROS arguments follow --ros-args")
    try:
        rclpy.init(args=["depth-ped", *arguments])
    except RuntimeError as error:
        raise InputError(f"bad ROS arguments: {error}") from error
    try:
        yield
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except RuntimeError:
        # The signal ends the context at any moment, and whichever call is under way then fails.
        if rclpy.ok():
            raise
    finally:
        rclpy.try_shutdown()
