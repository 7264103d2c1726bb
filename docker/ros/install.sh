#!/usr/bin/env bash
# Adds Nav2, its TurtleBot3 simulation and rosbridge to an official ROS image.
set -euo pipefail

if [[ $ROS_DISTRO == humble ]]; then
  simulation=turtlebot3-gazebo
else
  simulation=nav2-loopback-sim
fi
apt-get update
# The image's own ROS packages may be older than those that Nav2 was built against.
apt-get upgrade -y
apt-get install -y --no-install-recommends \
  "ros-$ROS_DISTRO-"{nav2-bringup,rosbridge-server,rviz2,"$simulation"} xvfb xauth libgl1-mesa-dri
rm -rf /var/lib/apt/lists/*
