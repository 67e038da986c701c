# Needs GRAPHSHIFT_API_KEYS and REDIS_PASSWORD, from the environment or a .env file.
# Add workers with `docker compose up -d --scale worker=4`. See docs/deployment.md.
x-graphshift: &graphshift
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  depends_on:
    redis:
      condition: service_healthy

services:
  api:
    <<: *graphshift
    command: [serve, --workers, "0"]
    environment:
      GRAPHSHIFT_API_KEYS: ${GRAPHSHIFT_API_KEYS:?set it to a comma-separated list of keys}
      GRAPHSHIFT_REDIS: &redis redis://:${REDIS_PASSWORD:?set it to random letters and digits}@redis:6379/0
      GRAPHSHIFT_CORS_ORIGINS:
      GRAPHSHIFT_MAX_QUEUED:
      GRAPHSHIFT_RETENTION:
    ports:
      - ${GRAPHSHIFT_PORT:-8000}:8000

  worker:
    <<: *graphshift
    command: [worker]
    environment:
      GRAPHSHIFT_REDIS: *redis
      GRAPHSHIFT_WORKERS:
      GRAPHSHIFT_MEMORY:
    healthcheck:
      disable: true  # The image's check is of the API, whose /readyz speaks for the workers.

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory
      - ${REDIS_MAXMEMORY:-4gb}
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it to random letters and digits}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 60
    volumes:
      - jobs:/data

volumes:
  jobs:
