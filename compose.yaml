# docs/team.md says what .env and deploy/tls need.
name: benchmark-studio

x-studio: &studio
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    STUDIO_URL: ${STUDIO_URL:?Set it in .env}
    STUDIO_DATABASE_URL: postgres://studio:${POSTGRES_PASSWORD}@postgres/studio
    STUDIO_BROKER_URL: redis://redis:6379/0
    # Any address, since the site's port is open to these containers only.
    STUDIO_PROXY: "*"
    STUDIO_LOG: json
  volumes: [keys:/data]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  site:
    <<: *studio
    command: studio serve --host 0.0.0.0 --no-browser --no-worker
  worker:
    <<: *studio
    command: studio worker
    stop_grace_period: 30s
    deploy: {replicas: 2}
  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./deploy/tls:/etc/nginx/tls:ro
    depends_on:
      # It looks the site's address up once.
      site: {condition: service_started, restart: true}
  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: studio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username studio
      interval: 3s
      retries: 20
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]

volumes:
  keys:
  database:
