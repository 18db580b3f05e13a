# The platform's config. An app's own postrender.yaml is laid over it.
sidecars:
  istio-proxy:
    namespaces: [shop]
    resources:
      requests: {cpu: 50m, memory: 64Mi}
      limits: {cpu: 1000m, memory: 512Mi}
