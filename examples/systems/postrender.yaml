# One config for every example in this folder.
sidecars:
  istio-proxy:
    namespaces: [shop]
    native: false
    resources:
      requests: {cpu: 50m, memory: 64Mi}
      limits: {cpu: null, memory: 512Mi}
  queue-proxy:
    resources:
      requests: {cpu: 25m, memory: 50Mi}
      limits: {cpu: 500m, memory: 200Mi}
  linkerd-proxy:
    native: true
    resources: &small
      requests: {cpu: 20m, memory: 32Mi}
      limits: {memory: 128Mi}
  consul-dataplane: {resources: *small}
  daprd: {resources: *small}
  vault-agent: {resources: *small}
  gke-gcsfuse-sidecar: {resources: *small}
autoscalers:
  vpa: exclude-sidecars
  tortoise: exclude-sidecars
workloads:
  - {group: example.com, kind: Worker, podTemplates: ["spec.pools[].template"], container: worker}
