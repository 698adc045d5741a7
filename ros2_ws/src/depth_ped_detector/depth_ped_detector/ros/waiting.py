"""The guard's `~/wait` action, by which a behaviour tree waits for people instead of giving up."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.duration import Duration
from rclpy.node import Node


class WaitServer:
    """A goal succeeds after its time if waiting may help, and is aborted at once if not."""

    def __init__(self, node: Node, should_wait: Callable[[], bool]) -> None:
        from nav2_msgs.action import Wait

        self._clock, self._should_wait, self._result = node.get_clock(), should_wait, Wait.Result
        self._pending: list[tuple[Any, Any]] = []  # each goal, and when it ends
        self._server = ActionServer(
            node,
            Wait,
            "~/wait",
            self._finish,
            handle_accepted_callback=self._begin,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def _begin(self, goal: Any) -> None:
        goal.is_worth_it = self._should_wait()
        self._pending.append((goal, self._clock.now() + Duration.from_msg(goal.request.time)))

    def tick(self) -> None:
        """The goals wait here, and not in a callback, which would hold up the velocities."""
        now = self._clock.now()
        for goal, end in list(self._pending):
            if goal.is_cancel_requested or not goal.is_worth_it or now >= end:
                self._pending.remove((goal, end))
                goal.execute()

    def _finish(self, goal: Any) -> Any:
        if goal.is_cancel_requested:
            goal.canceled()
        elif goal.is_worth_it:
            goal.succeed()
        else:
            goal.abort()
        return self._result()
