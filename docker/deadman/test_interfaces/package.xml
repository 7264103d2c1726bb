<?xml version="1.0"?>
<package format="3">
  <name>nav2_msgs</name>
  <version>0.0.0</version>
  <description>SpeedLimit alone, for the deadman's tests. Never install it on a robot.</description>
  <maintainer email="nobody@example.invalid">rosclaw-rs</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
