# The Helm 4 plugin. Helm 3 needs none: it runs the executable. See docs/helm.md.
apiVersion: v1
type: postrenderer/v1
name: postrender
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: ${HELM_PLUGIN_DIR}/.venv-helm/bin/postrender
  platformHooks:
    install: &setup
      - command: sh
        args:
          - -ec
          - |
            cd "$HELM_PLUGIN_DIR"
            python3 -m venv --clear .venv-helm
            .venv-helm/bin/python -m pip install --quiet --disable-pip-version-check .
    update: *setup
