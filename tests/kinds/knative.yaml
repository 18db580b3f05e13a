# knative/serving 1.23, config/core/300-resources
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: app, namespace: shop}
spec:
  template:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: web, image: example/main, ports: [{containerPort: 8080}]}
---
apiVersion: serving.knative.dev/v1
kind: Configuration
metadata: {name: app, namespace: shop}
spec:
  template:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: web, image: example/main, ports: [{containerPort: 8080}]}
