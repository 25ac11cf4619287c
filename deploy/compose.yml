# UNTESTED: no test runs this file. Laurel, Redis and MySQL on one machine:
#
#   export LAUREL_ADMIN_KEY=$(openssl rand -hex 16) MYSQL_PASSWORD=$(openssl rand -hex 16)   # keep both
#   docker compose -f deploy/compose.yml up --build
name: laurel

services:
  laurel:
    build: {context: .., dockerfile: deploy/Dockerfile}
    environment:
      LAUREL_STORE: redis://redis
      LAUREL_SQL: mysql://laurel:${MYSQL_PASSWORD:?}@mysql/laurel
      LAUREL_ADMIN_KEY: ${LAUREL_ADMIN_KEY:?}
    ports: ["127.0.0.1:7700:7700"]
    depends_on:
      redis: {condition: service_healthy}
      mysql: {condition: service_healthy}
    restart: unless-stopped
    stop_grace_period: 90s

  redis:
    image: redis:8
    # It has no password, and no port outside this file's network.
    command: [redis-server, /etc/redis.conf, --maxmemory, 1gb, --protected-mode, "no"]
    volumes: ["./redis.conf:/etc/redis.conf:ro", "redis:/data"]
    healthcheck: {test: "redis-cli ping | grep PONG", interval: 2s, retries: 150}
    restart: unless-stopped

  mysql:
    image: mysql:8.4
    environment:
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
      MYSQL_DATABASE: laurel
      MYSQL_USER: laurel
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?}
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck: {test: "mysqladmin ping -h 127.0.0.1", interval: 2s, retries: 150}
    restart: unless-stopped

volumes: {redis: {}, mysql: {}}
