# openshift/api, apps/v1/types.go and legacy.go
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  template:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: app, image: example/main}
---
apiVersion: v1
kind: DeploymentConfig
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  template:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: app, image: example/main}
