"""The detector node's name and outputs, for those who listen to it."""

NAME = "depth_ped_detector"
# Each is built by the method of `Messages` with its name. Clearing goes first, as a costmap clears first.
OUTPUTS = {
    "clearing": "sensor_msgs/PointCloud2",
    "obstacles": "sensor_msgs/PointCloud2",
    "bodies": "sensor_msgs/PointCloud2",
    "surroundings": "sensor_msgs/PointCloud2",
    "tracks": "sensor_msgs/PointCloud2",
    "predictions": "sensor_msgs/PointCloud2",
    "people": "people_msgs/People",
    "detections": "vision_msgs/Detection3DArray",
    "detections_2d": "vision_msgs/Detection2DArray",
    "poses": "geometry_msgs/PoseArray",
    "target": "geometry_msgs/PoseStamped",
    "target_state": "std_msgs/String",
    "markers": "visualization_msgs/MarkerArray",
    "debug_image": "sensor_msgs/Image",
}
