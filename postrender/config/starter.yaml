# With a cluster file, delete each key marked "A guess": the file knows better.
# `postrender capture` makes one for --cluster, and `postrender recommend` finds the sizes.
sidecars:
  istio-proxy:
    # A guess at where Istio injects, for namespaces whose Namespace object is not in the stream.
    # Globs work, and "*" is every namespace. Change this first.
    namespaces: [shop, "team-*"]
    # Give all four: one size annotation makes Istio drop all of the mesh's defaults.
    # With a cluster file, a size that you leave out takes the mesh's own value.
    # Unless the mesh sets `concurrency`, Envoy runs a worker for each CPU of its limit, rounded up.
    # That is two as Istio ships, one at 1000m, and one for each of the node's with `cpu: null`.
    # null means none, as there for no CPU limit.
    resources:
      requests: {cpu: 50m, memory: 64Mi}
      limits: {cpu: 1000m, memory: 512Mi}
    # A guess at whether the mesh runs native sidecars (Istio's default from 1.27 on Kubernetes 1.33).
    # native: true

  # queue-proxy:
  #   resources:
  #     requests: {cpu: 25m, memory: 50Mi}
  #     limits: {cpu: 500m, memory: 200Mi}

eviction:
  # Tell the cluster autoscaler that the sidecars' scratch volumes may be lost.
  # Other modes: pod, always, protect, none.
  mode: volumes
  # The pod's own local volumes that may be lost too. `postrender explain` ranks the candidates.
  # volumes: [tmp, "cache-*"]

# A guess at the version. From 1.34, a valid `resources` in the pod spec is a real budget, and stays.
# kubeVersion: "1.34"

# In order, each merged over the settings above.
# overrides:
#   - match: {namespace: "batch-*", kind: [Job, CronJob]}
#     eviction: {mode: protect}
#   - match: {name: legacy}
#     skip: true
