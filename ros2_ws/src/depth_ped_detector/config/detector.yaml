# Copy this file, change what you need, and pass it as params_file:=FILE.
/**:
  ros__parameters:
    camera: generic
    # Lower finds more half-hidden people, and raises more false alarms.
    # min_score: 0.8
    # Track and publish in this tf frame. While its transform is missing, the node is blind.
    # fixed_frame: odom
    # Without tf, say where the camera is: metres above the floor, degrees downwards.
    # camera_height: 0.8
    # camera_pitch: 10
    # camera_roll: 180
    # Several cameras, by their namespaces, and what differs for one of them.
    # cameras: [front, rear]
    # rear: {camera: orbbec, mask: /etc/robot/rear_mask.png}
