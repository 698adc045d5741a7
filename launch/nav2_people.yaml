# The layer that nav2_people.launch.py adds to both costmaps. It holds the guard's marks, and nothing else.
# It is a voxel layer whose upper voxel is never seen, so that a wiped cell becomes "no information".
# An obstacle layer would call it free, and with it all unknown space near the robot.
plugin: nav2_costmap_2d::VoxelLayer
enabled: true
combination_method: 1
footprint_clearing_enabled: false
origin_z: -1000.0
z_resolution: 2000.0
z_voxels: 2
unknown_threshold: 0
mark_threshold: 0
min_obstacle_height: -1000.0
max_obstacle_height: 1000.0
observation_sources: marks wipe
marks:
  topic: people_guard/marks
  data_type: PointCloud2
  marking: true
  clearing: false
  min_obstacle_height: -1000.0
  max_obstacle_height: 1000.0
  obstacle_max_range: 15.0
wipe:
  topic: people_guard/wipe
  data_type: PointCloud2
  marking: false
  clearing: true
  min_obstacle_height: -1000.0
  max_obstacle_height: 1000.0
  raytrace_max_range: 15.0
