# A Dask scheduler, workers and Elasticsearch on one machine. See docs/guides/clusters.md.
name: warcdex

x-warcdex: &warcdex
  build: .
  init: true
  volumes:
    - type: bind
      source: ${ARCHIVES:?Set ARCHIVES to the folder that holds the archives}
      target: /archives
      read_only: true
    - data:/data

services:
  elasticsearch:
    image: elasticsearch:9.1.5
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: &password ${WARCDEX_ES_PASSWORD:?Set WARCDEX_ES_PASSWORD to a new password}
      ES_JAVA_OPTS: -Xms2g -Xmx2g
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - index:/usr/share/elasticsearch/data
    healthcheck:
      # The password goes through a pipe, and so stays out of the process list.
      test:
        - CMD
        - bash
        - -c
        - >-
          printf 'Authorization: Basic %s' "$$(printf 'elastic:%s' "$$ELASTIC_PASSWORD" | base64 -w0)"
          | curl --fail --silent --header @- localhost:9200/_cluster/health
      interval: 5s
      retries: 60

  # Whoever reaches a scheduler can run code on its workers, so its port is not published.
  scheduler:
    <<: *warcdex
    entrypoint: [dask, scheduler]
    command: [--host, scheduler, --port, "8786", --no-dashboard]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('scheduler', 8786))"]
      interval: 5s
      retries: 12

  worker:
    <<: *warcdex
    entrypoint: [dask, worker]
    command: ["tcp://scheduler:8786", --nthreads, "1", --memory-limit, 2GiB, --no-dashboard]
    restart: unless-stopped
    deploy:
      replicas: ${WORKERS:-2}
    depends_on:
      scheduler:
        condition: service_healthy

  # The profile keeps `up` from starting it: `docker compose run --rm warcdex index ...`
  warcdex:
    <<: *warcdex
    profiles: [command]
    environment:
      WARCDEX_ES_USER: elastic
      WARCDEX_ES_PASSWORD: *password
    depends_on:
      elasticsearch:
        condition: service_healthy
      worker:
        condition: service_started

volumes:
  data:
  index:
