# Three daemons on one PostgreSQL, on ports 8081 to 8083. Their own volumes hold only a cache.
#   export RLDA_API_KEY=$(openssl rand -hex 32) POSTGRES_PASSWORD=$(openssl rand -hex 32)
#   docker compose -f deploy/compose/replicated.yaml up -d
name: rlda-replicated

x-replica: &replica
  extends: {file: daemon.yaml, service: daemon}
  environment:
    RLDA_DATABASE: postgresql://rlda@postgres/rlda
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it to a long random text}
  depends_on:
    postgres: {condition: service_healthy}

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: rlda
      POSTGRES_PASSWORD: *password
    healthcheck:
      # Over TCP, since the server that initialises the volume answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rlda]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped

  rlda-1:
    <<: *replica
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["cache-1:/data"]
  rlda-2:
    <<: *replica
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["cache-2:/data"]
  rlda-3:
    <<: *replica
    ports: ["127.0.0.1:8083:8080"]
    volumes: ["cache-3:/data"]

volumes:
  postgres:
  cache-1:
  cache-2:
  cache-3:
