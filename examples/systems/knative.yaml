apiVersion: v1
kind: ConfigMap
metadata:
  name: config-deployment
  namespace: knative-serving
data:
  queue-sidecar-image: registry.example/knative/queue:1.23
  queueSidecarCPURequest: 40m
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: thumbnails
  namespace: functions
spec:
  template:
    spec:
      containers:
        - image: registry.example/thumbnails:2
