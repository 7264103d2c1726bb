#!/usr/bin/env bash
# Healthy when the bridge listens and Nav2 is active, which implies that it has its initial pose.
set -euo pipefail
: </dev/tcp/127.0.0.1/9090
answer=$(timeout 20 ros2 service call /lifecycle_manager_navigation/is_active std_srvs/srv/Trigger)
[[ $answer == *success=True* ]]
