# One node, with its store in a volume.
#   export RLDA_API_KEY=$(openssl rand -hex 32)
#   docker compose -f deploy/compose/compose.yaml up -d
name: rlda

services:
  rlda:
    extends: {file: daemon.yaml, service: daemon}
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data"]

volumes:
  data:
