# Postgres, a k3s super cluster and vcm, for a machine that has only Docker. See docs/running.md.
name: vcm

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: vcm
      POSTGRES_PASSWORD: ${VCM_DATABASE_PASSWORD:?Put it in .env, as docs/running.md shows}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=vcm]
      interval: 2s
      retries: 60

  k3s:
    image: rancher/k3s:v1.34.3-k3s1
    restart: unless-stopped
    privileged: true
    hostname: k3s
    command:
      - server
      - --disable=metrics-server
      - --write-kubeconfig=/kubeconfig/super.yaml
      - --write-kubeconfig-mode=640
      - --write-kubeconfig-group=1000
    tmpfs: [/run, /var/run]
    volumes:
      - k3s:/var/lib/rancher/k3s
      - k3s-node:/etc/rancher/node
      - kubeconfig:/kubeconfig
    # vcm's, since it shares this network.
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:8443:8443
    healthcheck:
      test: [CMD, kubectl, --kubeconfig=/kubeconfig/super.yaml, wait, --for=condition=Ready, node/k3s]
      interval: 3s
      retries: 100

  vcm:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    # From the node's network it reaches Services and pods.
    network_mode: service:k3s
    depends_on:
      postgres: { condition: service_healthy }
      k3s: { condition: service_healthy }
    command: [up]
    environment:
      DATABASE_URL: postgresql://vcm:${VCM_DATABASE_PASSWORD}@postgres/vcm
      VCM_ADMIN_TOKEN: ${VCM_ADMIN_TOKEN:?Put it in .env, as docs/running.md shows}
      VCM_DATA_DIR: /data
      VCM_DRIVER: kubernetes
      VCM_SUPER_KUBECONFIG: /kubeconfig/super.yaml
      VCM_HOST: 0.0.0.0
      VCM_GATEWAY_HOST: 0.0.0.0
    volumes:
      - data:/data
      - kubeconfig:/kubeconfig:ro

volumes:
  data:
  k3s:
  k3s-node:
  kubeconfig:
  postgres:
