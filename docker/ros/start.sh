#!/usr/bin/env bash
# Runs Nav2 on the stock TurtleBot3 world, rosbridge and the deadman. Usage: start.sh loopback|gazebo
set -euo pipefail
here=$(dirname "$0")
share=/opt/ros/$ROS_DISTRO/share
params=/tmp/nav2_params.yaml
sed -E -f "$here/params.sed" "$share/nav2_bringup/params/nav2_params.yaml" >$params

if [[ $1 == gazebo ]]; then
  # The container's network has no way out, so Gazebo must look for nothing there.
  export GZ_IP=127.0.0.1 GAZEBO_IP=127.0.0.1 GAZEBO_MODEL_DATABASE_URI=''
  export GAZEBO_MODEL_PATH=$share/turtlebot3_gazebo/models:/usr/share/gazebo-11/models
  ros2 launch nav2_bringup tb3_simulation_launch.py headless:=True use_rviz:=False params_file:=$params &
elif [[ $ROS_DISTRO == humble ]]; then
  echo "Humble has no loopback simulator. Set ROSCLAW_SIM=gazebo." >&2
  exit 1
else
  ros2 launch nav2_bringup tb3_loopback_simulation.launch.py use_rviz:=False params_file:=$params &
fi
parts=($!)
ros2 launch rosbridge_server rosbridge_websocket_launch.xml \
  send_action_goals_in_new_thread:=true call_services_in_new_thread:=true &
parts+=($!)
python3 "$here/rosclaw_deadman.py" --ros-args -p use_sim_time:=true &
parts+=($!)

if [[ $1 == loopback ]]; then
  # Nav2 becomes active only once it has this. Each repeat would put the robot back.
  timeout 120 ros2 topic pub --once --wait-matching-subscriptions 1 --keep-alive 2 /initialpose \
    geometry_msgs/msg/PoseWithCovarianceStamped \
    '{header: {frame_id: map}, pose: {pose: {position: {x: -2.0, y: -0.5}, orientation: {w: 1.0}}}}'
fi

# If one part ends, so does the container, and compose starts it again whole.
wait -n "${parts[@]}"
exit 1
