# Every image of compose.yaml. It needs BuildKit, which builds only the stages that a target uses.
ARG RUST_IMAGE=rust:1.95-bookworm
# Debian with curl, for the health checks, and CA certificates.
ARG BASE_IMAGE=buildpack-deps:bookworm-curl
ARG ROS_IMAGE=ros:jazzy
ARG MOSQUITTO_IMAGE=eclipse-mosquitto:2
# `source` compiles the checkout; `prebuilt` takes docker/prebuilt/rosclaw.
ARG BINARY=source

FROM ${RUST_IMAGE} AS binary-source
WORKDIR /src
COPY Cargo.toml Cargo.lock semantic-places.toml ./
COPY robot-packs robot-packs
COPY benches benches
COPY tests tests
COPY web web
COPY crates crates
RUN cargo build --release --locked --package rosclaw && mv target/release/rosclaw /rosclaw && rm -r target

FROM scratch AS binary-prebuilt
COPY docker/prebuilt/rosclaw /rosclaw

FROM binary-${BINARY} AS binary

FROM ${BASE_IMAGE} AS base
COPY --from=binary /rosclaw /usr/local/bin/rosclaw
ENV ROSCLAW_HOME=/var/lib/rosclaw

# A new named volume takes its files and their owners from here.
FROM base AS home
WORKDIR /var/lib/rosclaw
COPY semantic-places.toml places/
RUN mkdir run && chown 10001:10001 run && chown -R 10002:10002 places \
 && chmod 755 . run places && chmod 644 places/* \
 && ln -s places/semantic-places.toml /etc/rosclaw/rosclaw.toml .

FROM home AS rosclawd
RUN chown 10001:10001 .
USER 10001:10001
CMD ["rosclaw", "rosclawd"]

FROM home AS agentd
RUN chown 10002:10002 .
USER 10002:10002
CMD ["rosclaw", "agentd"]

# The adapter and the witness. Not agentd's user, who could then use the adapter's approvals.
FROM home AS fleet
RUN chown 10004:10004 .
USER 10004:10004

FROM ${MOSQUITTO_IMAGE} AS mosquitto
# Open to anyone who can reach it, so it is for simulated robots only.
RUN printf 'listener 1883\nallow_anonymous true\n' >/mosquitto.conf
USER 1883:1883
CMD ["/usr/sbin/mosquitto", "-c", "/mosquitto.conf"]

FROM base AS sim-builtin
USER 10003:10003
HEALTHCHECK --interval=3s CMD ["bash", "-c", ": </dev/tcp/127.0.0.1/9090"]
CMD ["rosclaw", "sim", "--listen", "0.0.0.0:9090"]

FROM ${ROS_IMAGE} AS ros
COPY docker/ros/install.sh /opt/rosclaw/
RUN bash /opt/rosclaw/install.sh && useradd --uid 10003 --create-home robot
COPY docker/ros/* docker/deadman/rosclaw_deadman.py /opt/rosclaw/
RUN chmod -R a+rX /opt/rosclaw
USER robot
ENV LIBGL_ALWAYS_SOFTWARE=1

FROM ros AS ros-sim
HEALTHCHECK --interval=15s --timeout=30s --start-period=180s \
  CMD ["/ros_entrypoint.sh", "bash", "/opt/rosclaw/health.sh"]

FROM ros-sim AS sim-nav2
CMD ["bash", "/opt/rosclaw/start.sh", "loopback"]

FROM ros-sim AS sim-gazebo
CMD ["xvfb-run", "--auto-servernum", "bash", "/opt/rosclaw/start.sh", "gazebo"]

FROM ros AS rviz
CMD ["ros2", "launch", "nav2_bringup", "rviz_launch.py", "use_sim_time:=true"]
