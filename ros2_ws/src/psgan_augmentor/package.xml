<?xml version="1.0"?>
<package format="3">
  <name>psgan_augmentor</name>
  <version>0.1.0</version>
  <description>Turns camera bags into labelled training sets, with painted people.</description>
  <maintainer email="maintainers@example.invalid">The depth_ped_detector project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>depth_ped_detector</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <!-- anny, torch and the rest come from pip, with the gan extra. -->
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
