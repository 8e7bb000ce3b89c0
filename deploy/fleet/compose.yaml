# docker compose -f deploy/fleet/compose.yaml --env-file deploy/.env up --build --scale worker=3
# deploy/.env holds STORE_KEY, API_KEY, NATS_PASSWORD and the model's settings: see docs/fleet.md.
name: browser-agent-fleet

x-routes: &routes
  QUOTED_PASSWORD: '"${NATS_PASSWORD:?set it in deploy/.env}"'
  ROUTE_0: nats://route:${NATS_PASSWORD}@nats-0:6222
  ROUTE_1: nats://route:${NATS_PASSWORD}@nats-1:6222
  ROUTE_2: nats://route:${NATS_PASSWORD}@nats-2:6222

x-nats: &nats
  image: nats:2.15.4-alpine
  command: [--config, /nats.conf]
  configs: [nats.conf]
  healthcheck:
    test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
    interval: 2s
    retries: 30
  restart: unless-stopped

x-settings: &settings
  NATS_URL: nats://agent:${NATS_PASSWORD}@nats-0,nats://agent:${NATS_PASSWORD}@nats-1,nats://agent:${NATS_PASSWORD}@nats-2
  STORE_KEY: ${STORE_KEY:?set it in deploy/.env}
  API_KEY: ${API_KEY:?set it in deploy/.env}
  CONSOLE_URL: ${CONSOLE_URL:-http://127.0.0.1:6080}

x-node: &node
  image: browser-agent
  command: [--no-vnc]
  env_file: [../.env]
  depends_on:
    nats-0: {condition: service_healthy}
    nats-1: {condition: service_healthy}
    nats-2: {condition: service_healthy}
  shm_size: 1gb
  cap_drop: [ALL]
  security_opt:
    - no-new-privileges:true
    - seccomp=../seccomp.json
  stop_grace_period: 40s # more than DRAIN_TIMEOUT and the hand-over
  restart: unless-stopped

services:
  nats-0:
    <<: *nats
    environment: {<<: *routes, SERVER_NAME: nats-0}
    volumes: ["nats-0:/data"]
  nats-1:
    <<: *nats
    environment: {<<: *routes, SERVER_NAME: nats-1}
    volumes: ["nats-1:/data"]
  nats-2:
    <<: *nats
    environment: {<<: *routes, SERVER_NAME: nats-2}
    volumes: ["nats-2:/data"]
  door:
    <<: *node
    build: {context: ../.., dockerfile: Dockerfile.ubuntu}
    environment: {<<: *settings, ROLE: door}
    ports:
      - 127.0.0.1:8443:443
      - 127.0.0.1:6080:6080
    volumes: ["door:/data"] # keeps its certificate
  worker:
    <<: *node
    pull_policy: never # the door's build makes the image
    environment: {<<: *settings, ROLE: worker}

configs:
  nats.conf: {file: kubernetes/nats.conf}

volumes:
  nats-0:
  nats-1:
  nats-2:
  door:
