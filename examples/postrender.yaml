kubeVersion: "1.33"
sidecars:
  istio-proxy:
    namespaces: [shop]
    native: false
    resources:
      requests: {cpu: 50m, memory: 64Mi}
      limits: {cpu: null, memory: 512Mi}
eviction:
  volumes: [tmp]
