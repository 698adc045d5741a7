"""The least that a program could do in the command's or the node's place. Each runs as a process of its own."""

import sys
from pathlib import Path


def read_and_detect(bag: Path) -> None:
    from depth_ped_detector import Detector
    from depth_ped_detector.io.sources import open_frames
    from depth_ped_detector.settings import Settings

    detector = Detector()
    with open_frames(bag, Settings()) as frames:
        for frame in frames:
            detector.detect(frame.depth, frame.camera, frame.intensity)


def subscribe() -> None:
    import rclpy
    from sensor_msgs.msg import CameraInfo, Image

    rclpy.init()
    node = rclpy.create_node("bare_subscriber")
    for kind, topic in ((Image, "depth/image"), (Image, "intensity/image"), (CameraInfo, "depth/camera_info")):
        node.create_subscription(kind, topic, lambda _: None, 4)
    rclpy.spin(node)


if __name__ == "__main__":
    read_and_detect(Path(sys.argv[1])) if sys.argv[1:] else subscribe()
