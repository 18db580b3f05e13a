apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
  namespace: shop
spec:
  interval: 10m
  chart:
    spec:
      chart: ./examples/chart
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values:
    web: {replicas: 4}
  postRenderers:
    - kustomize:
        patches:
          # sidecars: sized istio-proxy (cpu request 50m, memory request 64Mi, cpu limit none, memory limit 512Mi); Istio injects it because the config lists its namespace
          # eviction: listed istio-data, workload-socket, credential-socket, workload-certs, istio-envoy as safe to lose, so that they don't pin the node
          - target:
              group: "apps"
              kind: "Deployment"
              name: "shop-search"
              namespace: "shop"
            patch: |
              - op: test
                path: "/spec/template/metadata/annotations"
                value: null
              - op: add
                path: "/spec/template/metadata/annotations"
                value: {"sidecar.istio.io/proxyCPU": "50m", "sidecar.istio.io/proxyMemory": "64Mi", "sidecar.istio.io/proxyMemoryLimit": "512Mi", "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": "istio-data,workload-socket,credential-socket,workload-certs,istio-envoy"}
          # resources: moved `spec.template.spec.resources` into the resources of container web, as it sized nothing there
          # sidecars: sized istio-proxy (cpu request 50m, memory request 64Mi, cpu limit none, memory limit 512Mi); Istio injects it because the config lists its namespace
          # eviction: listed istio-data, workload-socket, credential-socket, workload-certs, istio-envoy, tmp as safe to lose, so that they don't pin the node
          - target:
              group: "apps"
              kind: "Deployment"
              name: "shop-web"
              namespace: "shop"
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
                value: {"limits": {"memory": "256Mi"}, "requests": {"cpu": "250m", "memory": "256Mi"}}
              - op: add
                path: "/spec/template/metadata/annotations"
                value: {"sidecar.istio.io/proxyCPU": "50m", "sidecar.istio.io/proxyMemory": "64Mi", "sidecar.istio.io/proxyMemoryLimit": "512Mi", "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": "istio-data,workload-socket,credential-socket,workload-certs,istio-envoy,tmp"}
              - op: add
                path: "/spec/template/spec/containers/0/resources"
                value: {"limits": {"memory": "256Mi"}, "requests": {"cpu": "250m", "memory": "256Mi"}}
              - op: remove
                path: "/spec/template/spec/resources"
