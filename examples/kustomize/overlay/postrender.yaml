apiVersion: postrender/v1
kind: PostRender
metadata:
  name: postrender
  annotations:
    config.kubernetes.io/function: "exec: {path: postrender}"
sidecars:
  istio-proxy:
    namespaces: [shop]
    resources:
      requests: {cpu: 50m, memory: 64Mi}
      limits: {cpu: null, memory: 512Mi}
