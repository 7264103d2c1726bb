# PyPI has no nav2_msgs, so the tests generate the one message of it that the deadman sends.
cmake_minimum_required(VERSION 3.20)
project(nav2_msgs)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
rosidl_generate_interfaces(nav2_msgs msg/SpeedLimit.msg DEPENDENCIES std_msgs)
ament_package()
