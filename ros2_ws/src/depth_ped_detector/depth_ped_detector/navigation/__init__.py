"""From what the detector knows to what a robot may do. Nothing here imports rclpy."""
