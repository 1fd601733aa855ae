# What every daemon of the other two files shares.
services:
  daemon:
    build: ../..
    environment:
      RLDA_API_KEY: ${RLDA_API_KEY:?set it to a long random text, such as openssl rand -hex 32 prints}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: ${RLDA_CONTAINER_MEMORY:-4g}
    stop_grace_period: 60s
    restart: unless-stopped
