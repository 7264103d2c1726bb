# Our changes to the distribution's own nav2_params.yaml.

# The deadman cannot bring a faster turn to rest within 1 s.
s/^( *(max|min)_velocity: \[[^,]*, [^,]*, -?)[0-9.]+\]/\11.0]/
s/^( *wz_max:).*/\1 1.0/

# On a busy computer, the stock 20 ms aborts good goals.
s/^( *default_server_timeout:).*/\1 500/

# Gazebo puts the robot at spawn, and does not tell AMCL.
/^amcl:/{
n
a\    set_initial_pose: true\n    initial_pose: {x: -2.0, y: -0.5, z: 0.0, yaw: 0.0}
}
