# Build from the repository's root. ARGOCD_IMAGE is the image that your repo-server runs, so that
# the plugin renders with the same Helm and Kustomize as Argo CD itself.
ARG ARGOCD_IMAGE
FROM ${ARGOCD_IMAGE} AS argocd

FROM python:3.13-slim
COPY --from=argocd /usr/local/bin/helm /usr/local/bin/kustomize /usr/local/bin/
# Kustomize fetches remote bases with git.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md LICENSE /src/
COPY postrender /src/postrender
RUN pip install --no-cache-dir /src && rm -rf /src
ENV HOME=/tmp
USER 999
