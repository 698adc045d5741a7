<?xml version="1.0"?>
<package format="3">
  <name>psgan_augmentor</name>
  <version>0.1.0</version>
  <description>Renders synthetic people into depth and intensity images.</description>
  <maintainer email="maintainers@example.invalid">The depth_ped_detector project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>depth_ped_detector</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <!-- anny and torch come from pip, with the gan extra. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
