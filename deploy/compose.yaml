# Kafka, Redis and every stage on one machine. Neither server asks for a password, so ports are on loopback only.
name: tipwire

x-stage: &stage
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment: &servers
    TIPWIRE_KAFKA: kafka:29092
    TIPWIRE_REDIS: redis://redis:6379
  depends_on:
    kafka:
      condition: service_healthy
    redis:
      condition: service_healthy
  restart: on-failure:5  # a stage that refuses to resume stays down
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  filter:
    <<: *stage
    command: [run, filter]
  cluster:
    <<: *stage
    command: [run, cluster]
  summarize:
    <<: *stage
    command: [run, summarize]
  classify:
    <<: *stage
    command: [run, classify]
  desk:  # TIPWIRE_TOKEN=... docker compose --profile desk up
    <<: *stage
    profiles: [desk]
    command: [serve, --host, 0.0.0.0]
    environment:
      <<: *servers
      TIPWIRE_TOKEN: ${TIPWIRE_TOKEN:-}  # other containers can reach it, so it refuses to start without one
      TIPWIRE_DESK_URL: ${TIPWIRE_DESK_URL:-}  # where readers reach it, for the links in alerts
    ports: ["127.0.0.1:8750:8750"]

  kafka:
    image: apache/kafka:4.3.2
    hostname: kafka
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:29092,CONTROLLER://:29093,HOST://:9092
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:29092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:29093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:29092"]
      interval: 30s
      timeout: 20s
      start_period: 60s
    restart: unless-stopped
    stop_grace_period: 60s

  redis:
    image: redis:7.4
    # Snapshots, not an append-only file, which would keep deleted posts in old checkpoints.
    command: [redis-server, --save, "60", "1"]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

volumes:
  kafka:
  redis:
