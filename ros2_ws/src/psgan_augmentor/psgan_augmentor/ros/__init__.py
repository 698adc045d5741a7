"""The offline node: the only code here that imports rclpy."""
