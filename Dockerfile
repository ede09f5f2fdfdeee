FROM node:20-bookworm-slim AS build
WORKDIR /idem
COPY . .
RUN node scripts/setup.js && npm prune --omit=dev --ignore-scripts && chmod +x dist/cli/main.js

FROM node:20-bookworm-slim
COPY --from=build /idem /idem
# A new volume takes the owner of the folder that it is mounted on.
RUN ln -s /idem/dist/cli/main.js /usr/local/bin/idem && install -d -o node -g node /cache /gateway
ENV IDEM_CACHE_DIR=/cache
USER node
ENTRYPOINT ["idem"]
CMD ["sidecar"]
