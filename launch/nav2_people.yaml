# The parts of a Nav2 parameter file that make a robot avoid people, and stop when it can't see them.
# nav2_people.launch.py merges them into your own file. docs/nav2.md explains each choice.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [people_layer]
      people_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        enabled: true
        combination_method: 1  # maximum: clearing here never wipes another layer's walls
        max_obstacle_height: 2.0
        observation_sources: people wipe
        people:
          topic: /depth_ped_detector/obstacles
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: 0.0
          max_obstacle_height: 2.0
          obstacle_max_range: 9.0
        wipe:
          topic: /depth_ped_detector/clearing
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -10.0
          max_obstacle_height: 10.0
          raytrace_max_range: 15.0

collision_monitor:
  ros__parameters:
    polygons: [people_stop]
    people_stop:
      type: circle
      radius: 0.7
      action_type: stop
      min_points: 4
      max_points: 3  # the same limit, as Humble names it
      sources_names: [people, blind]  # or the lidar's walls would count too. Humble ignores it
      enabled: true
    observation_sources: [people, blind]
    people:
      type: pointcloud
      topic: /depth_ped_detector/obstacles
      min_height: 0.05
      max_height: 0.5
      enabled: true
    blind:
      type: pointcloud
      topic: /depth_ped_detector/stop
      min_height: 0.05
      max_height: 0.5
      enabled: true
