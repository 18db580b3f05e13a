sidecars:
  istio-proxy:
    # Where Istio injects, for namespaces whose Namespace object is not in the stream.
    # Globs work, and "*" is every namespace. Change this first.
    namespaces: [shop, "team-*"]
    # Give all four: one size annotation makes Istio drop all of the mesh's defaults.
    # null means none, as in `cpu: null` for no CPU limit.
    resources:
      requests: {cpu: 50m, memory: 64Mi}
      limits: {cpu: 1000m, memory: 512Mi}
    # Whether the mesh runs native sidecars (Istio's default from 1.27 on Kubernetes 1.33).
    # native: true

  # queue-proxy:
  #   resources:
  #     requests: {cpu: 25m, memory: 50Mi}
  #     limits: {cpu: 500m, memory: 200Mi}

eviction:
  # Tell the cluster autoscaler that the sidecars' scratch volumes may be lost.
  # Other modes: pod, always, protect, none.
  mode: volumes
  # The pod's own local volumes that may be lost too.
  # volumes: [tmp, "cache-*"]

# From 1.34, a valid `resources` in the pod spec is a real budget, and stays.
# kubeVersion: "1.34"

# In order, each merged over the settings above.
# overrides:
#   - match: {namespace: "batch-*", kind: [Job, CronJob]}
#     eviction: {mode: protect}
#   - match: {name: legacy}
#     skip: true
