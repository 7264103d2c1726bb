# `docker compose up` prints the chat link. docs/docker.md has the settings.

x-build: &build
  context: .
  dockerfile: docker/Dockerfile
  args:
    ROS_IMAGE: ${ROSCLAW_ROS_IMAGE:-ros:${ROSCLAW_ROS_DISTRO:-jazzy}}
    RUST_IMAGE: ${ROSCLAW_RUST_IMAGE:-rust:1.95-bookworm}
    BASE_IMAGE: ${ROSCLAW_BASE_IMAGE:-buildpack-deps:bookworm-curl}
    MOSQUITTO_IMAGE: ${ROSCLAW_MOSQUITTO_IMAGE:-eclipse-mosquitto:2}
    BINARY: ${ROSCLAW_BINARY:-source}

x-unprivileged: &unprivileged
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-on-broker: &on-broker
  <<: *unprivileged
  profiles: [fleet]
  build:
    <<: *build
    target: fleet
  environment: [ROSCLAW_LOG, ROSCLAW_LOG_FORMAT]
  networks: [broker]
  read_only: true
  restart: unless-stopped

services:
  ros-sim:
    <<: *unprivileged
    build:
      <<: *build
      target: sim-${ROSCLAW_SIM:-nav2}
    # An image for each variant, so that choosing another builds it.
    image: ${COMPOSE_PROJECT_NAME}-sim:${ROSCLAW_SIM:-nav2}-${ROSCLAW_ROS_DISTRO:-jazzy}
    pull_policy: never
    networks: [robot]
    ipc: shareable
    shm_size: 512m
    restart: unless-stopped

  rosclawd: &rosclawd
    <<: *unprivileged
    build:
      <<: *build
      target: rosclawd
    command: [rosclaw, rosclawd, --console, "0.0.0.0:${ROSCLAW_CONSOLE_PORT:-8421}"]
    depends_on:
      ros-sim: {condition: service_healthy}
    environment: [ROSCLAW_LOG, ROSCLAW_LOG_FORMAT]
    networks: [robot, console]
    ports: ["127.0.0.1:${ROSCLAW_CONSOLE_PORT:-8421}:${ROSCLAW_CONSOLE_PORT:-8421}"]
    read_only: true
    tmpfs: [/tmp]
    volumes:
      - daemon:/var/lib/rosclaw
      - socket:/var/lib/rosclaw/run
      - places:/var/lib/rosclaw/places:ro
      - ./docker/rosclaw.toml:/etc/rosclaw/rosclaw.toml:ro
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:${ROSCLAW_CONSOLE_PORT:-8421}/healthz"]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

  agentd:
    <<: *unprivileged
    build:
      <<: *build
      target: agentd
    command: [rosclaw, agentd, --listen, "0.0.0.0:${ROSCLAW_CHAT_PORT:-8420}"]
    depends_on:
      rosclawd: {condition: service_healthy}
    environment: [ROSCLAW_LOG, ROSCLAW_LOG_FORMAT, ROSCLAW_MODEL_KEY]
    networks: [chat]
    ports: ["127.0.0.1:${ROSCLAW_CHAT_PORT:-8420}:${ROSCLAW_CHAT_PORT:-8420}"]
    read_only: true
    tmpfs: [/tmp]
    volumes:
      - agent:/var/lib/rosclaw
      - socket:/var/lib/rosclaw/run:ro
      - places:/var/lib/rosclaw/places
      - ./docker/rosclaw.toml:/etc/rosclaw/rosclaw.toml:ro
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:${ROSCLAW_CHAT_PORT:-8420}/healthz"]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

  learner:
    <<: *unprivileged
    build:
      <<: *build
      target: agentd
    command: [rosclaw, learner]
    depends_on:
      agentd: {condition: service_healthy}
    environment: [ROSCLAW_LOG, ROSCLAW_LOG_FORMAT]
    network_mode: none
    read_only: true
    volumes: [agent:/var/lib/rosclaw, "socket:/var/lib/rosclaw/run:ro"]
    restart: unless-stopped

  rviz:
    <<: *unprivileged
    profiles: [rviz]
    build:
      <<: *build
      target: rviz
    depends_on:
      ros-sim: {condition: service_healthy}
    environment: [DISPLAY]
    network_mode: service:ros-sim
    ipc: service:ros-sim
    volumes: [/tmp/.X11-unix:/tmp/.X11-unix:ro]

  # The profile `fleet` makes the services above site a, and adds site b, a broker and a witness.
  mosquitto:
    <<: *on-broker
    build:
      <<: *build
      target: mosquitto
    networks: [broker, master]
    ports: ["127.0.0.1:${ROSCLAW_MQTT_PORT:-1883}:1883"]

  fleet-a:
    <<: *on-broker
    command: [rosclaw, fleet, --mqtt, "mqtt://mosquitto", --body, turtlebot3=site-a]
    depends_on:
      rosclawd: {condition: service_healthy}
    volumes: [fleet-a:/var/lib/rosclaw, "socket:/var/lib/rosclaw/run:ro"]

  sim-b:
    <<: *unprivileged
    profiles: [fleet]
    build:
      <<: *build
      target: sim-builtin
    networks:
      # So that both sites run on the same settings.
      robot-b: {aliases: [ros-sim]}
    restart: unless-stopped

  rosclawd-b:
    <<: *rosclawd
    profiles: [fleet]
    depends_on:
      sim-b: {condition: service_healthy}
    networks: [robot-b]
    ports: []
    volumes:
      - daemon-b:/var/lib/rosclaw
      - socket-b:/var/lib/rosclaw/run
      - ./docker/rosclaw.toml:/etc/rosclaw/rosclaw.toml:ro

  fleet-b:
    <<: *on-broker
    command: [rosclaw, fleet, --mqtt, "mqtt://mosquitto", --body, turtlebot3=site-b]
    depends_on:
      rosclawd-b: {condition: service_healthy}
    volumes: [fleet-b:/var/lib/rosclaw, "socket-b:/var/lib/rosclaw/run:ro"]

  witness:
    <<: *on-broker
    command: [rosclaw, ledger, witness, --mqtt, "mqtt://mosquitto"]
    volumes: [witness:/var/lib/rosclaw]

networks:
  robot: {internal: true}
  robot-b: {internal: true}
  broker: {internal: true}
  # A port can be published only from a network that is not internal.
  console:
  chat:
  master:

volumes:
  daemon:
  agent:
  socket:
  places:
  daemon-b:
  socket-b:
  fleet-a:
  fleet-b:
  witness:
