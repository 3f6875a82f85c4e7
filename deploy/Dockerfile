# From the top of the checkout: docker build -f deploy/Dockerfile -t vcm .
FROM node:26-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc tsconfig.json ./
COPY setup setup
COPY prisma prisma
COPY libs libs
COPY apps apps
RUN node setup/build-checkout.ts \
  && npm prune --omit=dev --omit=optional --no-audit --no-fund

FROM node:26-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json package.json
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/prisma prisma
COPY --from=build /app/dist dist
COPY --from=alpine/helm:4.2.0 /usr/bin/helm /usr/local/bin/helm
COPY --from=alpine/helm:4.2.0 /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
RUN install --directory --owner=1000 --group=1000 /data
USER 1000:1000
ENTRYPOINT ["node", "/app/dist/apps/server/main.js"]
