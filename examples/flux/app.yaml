apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: web
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./examples/kustomize/base
  targetNamespace: shop
  patches:
    # resources: moved `spec.template.spec.resources` into the resources of container web, as it sized nothing there
    # sidecars: sized istio-proxy (cpu request 50m, memory request 64Mi, cpu limit none, memory limit 512Mi); Istio injects it because the config lists its namespace
    # eviction: listed istio-data, workload-socket, credential-socket, workload-certs, istio-envoy as safe to lose, so that they don't pin the node
    - target:
        group: "apps"
        kind: "Deployment"
        name: "web"
      patch: |
        - op: test
          path: "/spec/template/spec/containers/0/name"
          value: "web"
        - op: test
          path: "/spec/template/metadata/annotations"
          value: null
        - op: test
          path: "/spec/template/spec/containers/0/resources"
          value: null
        - op: test
          path: "/spec/template/spec/resources"
          value: {"requests": {"cpu": "250m", "memory": "256Mi"}}
        - op: test
          path: "/metadata/namespace"
          value: null
        - op: add
          path: "/spec/template/metadata/annotations"
          value: {"sidecar.istio.io/proxyCPU": "50m", "sidecar.istio.io/proxyMemory": "64Mi", "sidecar.istio.io/proxyMemoryLimit": "512Mi", "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": "istio-data,workload-socket,credential-socket,workload-certs,istio-envoy"}
        - op: add
          path: "/spec/template/spec/containers/0/resources"
          value: {"requests": {"cpu": "250m", "memory": "256Mi"}}
        - op: remove
          path: "/spec/template/spec/resources"
