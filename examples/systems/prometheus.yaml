# Here `resources` beside `containers` is right, and the pod's annotations go in `podMetadata`.
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata:
  name: main
  namespace: shop
spec:
  replicas: 2
  resources:
    requests: {memory: 2Gi}
  containers:
    - name: oauth-proxy
      image: registry.example/oauth-proxy:7
