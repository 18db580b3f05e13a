#!/bin/bash
# Writes the patches into the two Flux objects beside it. It needs kustomize, helm and yq.
set -euo pipefail
cd "$(dirname "$0")"
export made=$(mktemp)
trap 'rm "$made"' EXIT

kustomize build ../kustomize/base \
    | postrender patches -c ../postrender.yaml --namespace shop > "$made"
yq -i '.spec.patches = load(strenv(made)).patches' app.yaml

yq .spec.values release.yaml \
    | helm template shop ../chart --namespace shop --values - \
    | postrender patches -c ../postrender.yaml --namespace shop > "$made"
yq -i '.spec.postRenderers = [{"kustomize": load(strenv(made))}]' release.yaml
