"""Nav2 under `ros2 launch`: stock, or through the project's launch file."""

import os
import re
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil
import yaml
from action_msgs.msg import GoalStatus
from ament_index_python.packages import get_package_share_directory
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import NavigateToPose
from nav2_msgs.srv import ClearEntireCostmap
from rclpy.action import ActionClient
from rclpy.node import Node

from depth_ped_detector.navigation.nav2 import section
from depth_ped_detector.ros.names import NAME

_LAUNCH_FILE = Path(__file__).parents[2] / "launch" / "nav2_people.launch.py"
_START_S, _CALL_S = 240.0, 30.0
_ACTIVE = re.compile("lifecycle_manager_navigation.*Managed nodes are active")
_LIGHTER_MPPI = {"batch_size": 1000, "visualize": False, "regenerate_noises": False}
Wait = Callable[[Callable[[], Any], float, str], None]


def _stock_parameters(namespace: str) -> dict[str, Any]:
    """Nav2's own, with less work for the processor, so that everything runs in real time on two cores."""
    text = (Path(get_package_share_directory("nav2_bringup")) / "params" / "nav2_params.yaml").read_text()
    parameters: dict[str, Any] = yaml.safe_load(re.sub(r'(topic: "?)/', rf"\1{namespace.rstrip('/')}/", text))
    for node in parameters.values():
        node.get("ros__parameters", {})["bond_heartbeat_period"] = 1.0
    section(parameters, "controller_server")["FollowPath"] |= _LIGHTER_MPPI
    section(parameters, "bt_navigator").update(bt_loop_duration=50, default_server_timeout=500)
    return parameters


class Stack(ExitStack):
    def __init__(self, node: Node, wait: Wait, with_detector: bool, arguments: Sequence[str], log: Path) -> None:
        """`wait` keeps the robot's sensors running until its condition holds."""
        super().__init__()
        self._wait, self._with_detector, self._log = wait, with_detector, log
        self._lifecycle = node.create_client(ChangeState, f"{NAME}/change_state")
        services = (f"{scope}_costmap/clear_entirely_{scope}_costmap" for scope in ("local", "global"))
        self._clearing = [node.create_client(ClearEntireCostmap, service) for service in services]
        self._navigator = ActionClient(node, NavigateToPose, "navigate_to_pose")
        stock = log.with_suffix(".yaml")
        stock.write_text(yaml.safe_dump(_stock_parameters(node.get_namespace())))
        ours = [str(_LAUNCH_FILE), f"nav2_params:={stock}"]
        launched = ours if with_detector else ["nav2_bringup", "navigation_launch.py", f"params_file:={stock}"]
        with log.open("w") as file:
            self._launch = subprocess.Popen(
                ["ros2", "launch", *launched, *arguments], stdout=file, stderr=file, start_new_session=True
            )
        self.callback(self._end)

    def _end(self) -> None:
        self._launch.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self._launch.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(self._launch.pid, signal.SIGKILL)

    def await_start(self) -> None:
        self._wait(lambda: _ACTIVE.search(self._log.read_text()), _START_S, "activate Nav2")

    def _call(self, client: Any, **fields: Any) -> None:
        self._wait(client.service_is_ready, _START_S, f"offer {client.srv_name}")
        self._wait(client.call_async(client.srv_type.Request(**fields)).done, _START_S, f"answer {client.srv_name}")

    def forget(self) -> None:
        """The last run's people and obstacles."""
        if self._with_detector:
            for step in (Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_ACTIVATE):
                self._call(self._lifecycle, transition=Transition(id=step))
        for client in self._clearing:
            self._call(client)

    def send_goal(self, x: float) -> None:
        goal = NavigateToPose.Goal()
        goal.pose.header.frame_id, goal.pose.pose.position.x = "map", x
        self._wait(self._navigator.server_is_ready, _CALL_S, "offer its action")
        accepted = self._navigator.send_goal_async(goal)
        self._wait(accepted.done, _CALL_S, "take the goal")
        self._goal = accepted.result()
        self._result = self._goal.get_result_async()

    def is_done(self) -> bool:
        return bool(self._result.done())

    def finish(self) -> bool:
        """Whether the robot has arrived. A goal that is still under way is cancelled."""
        if not self.is_done():
            self._goal.cancel_goal_async()
            self._wait(self.is_done, _CALL_S, "cancel the goal")
        return bool(self._result.result().status == GoalStatus.STATUS_SUCCEEDED)

    def kill_detector(self) -> None:
        for process in psutil.Process(self._launch.pid).children(recursive=True):
            if any(word.endswith("detector_node") for word in process.cmdline()):
                process.kill()
