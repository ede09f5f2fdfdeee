# docker compose up                                  with a stand-in upstream
# UPSTREAM=https://api.openai.com docker compose up  with a real one
#
# The sidecar, Redis and the stand-in share Envoy's network namespace and listen on its loopback,
# so only the gateway's port can be reached and no secret is needed.

x-idem: &idem
  build: .
  init: true

services:
  bootstrap:
    <<: *idem
    command: [bootstrap, /gateway, --host, 0.0.0.0, --config, /etc/idem/idem.yaml, "--upstream=${UPSTREAM:-}"]
    volumes: ["gateway:/gateway", "./envoy/idem.yaml:/etc/idem/idem.yaml:ro"]

  envoy:
    image: envoyproxy/envoy:v1.40.2
    command:
      [
        envoy,
        -c,
        /gateway/envoy.json,
        --log-level,
        error,
        --component-log-level,
        "wasm:warn",
        --file-flush-interval-msec,
        "200",
      ]
    depends_on:
      bootstrap: { condition: service_completed_successfully }
    ports: ["127.0.0.1:10000:10000"]
    # Lets UPSTREAM=http://host.docker.internal:PORT name a service on this machine.
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes: ["gateway:/gateway:ro"]
    restart: unless-stopped

  sidecar:
    <<: *idem
    command: [sidecar, --config, /etc/idem/idem.yaml, "--upstream=${UPSTREAM:-}"]
    network_mode: service:envoy
    volumes: ["models:/cache", "./envoy/idem.yaml:/etc/idem/idem.yaml:ro"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:10001/ready').then((r) => process.exit(r.ok ? 0 : 1))"]
      interval: 5s
      # The first start downloads the models.
      start_period: 30m

  redis:
    image: redis:8
    command:
      [
        redis-server,
        --bind,
        127.0.0.1,
        --appendonly,
        "yes",
        --save,
        "",
        --maxmemory,
        1gb,
        --maxmemory-policy,
        volatile-lru,
      ]
    network_mode: service:envoy
    volumes: ["entries:/data"]
    restart: unless-stopped

  stand-in:
    <<: *idem
    command: [stand-in]
    network_mode: service:envoy

volumes:
  gateway:
  models:
  entries:
