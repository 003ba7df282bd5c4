# Three nodes of the demo behind nginx, on one PostgreSQL. See docs/deploy/deployment.md.
name: meantime

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  command: ["--allow-host", "${MEANTIME_HOST:-localhost}", "--drain-seconds", "300"]
  environment:
    GEMINI_API_KEY: ${GEMINI_API_KEY:?Set the model's key}
    MEANTIME_JWT_SECRET: ${MEANTIME_JWT_SECRET:?Set a secret of at least 32 bytes}
    MEANTIME_JWT_AUDIENCE: ${MEANTIME_JWT_AUDIENCE:-voice}
    # Prometheus sends it to node1:8000/metrics and the others. Left empty, they refuse everyone.
    MEANTIME_METRICS_TOKEN: ${MEANTIME_METRICS_TOKEN:-}
    MEANTIME_LEDGER: postgresql://meantime@database/meantime
    # Outside the URL, it needs no escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set a password for the database}
    # Only nginx can reach a node, as no node's port is published.
    FORWARDED_ALLOW_IPS: "*"
  # The demo's shop, which stands for your own systems. Your agent needs no volume.
  volumes: ["shop:/work"]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  # The drain, then started writes, with some to spare.
  stop_grace_period: 360s
  restart: unless-stopped
  depends_on:
    database: {condition: service_healthy}

services:
  node1: *node
  node2: *node
  node3: *node

  balancer:
    image: nginx:1.28-alpine
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    # It stops first, and its calls would end with it.
    stop_grace_period: 360s
    restart: unless-stopped
    depends_on:
      node1: {condition: service_healthy, restart: true}
      node2: {condition: service_healthy, restart: true}
      node3: {condition: service_healthy, restart: true}

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: meantime
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set a password for the database}
    volumes: ["ledger:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since a first start runs a temporary server on the socket alone.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "meantime"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  ledger:
  shop:
