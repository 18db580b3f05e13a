# Kubernetes 1.34, api/openapi-spec
apiVersion: v1
kind: Pod
metadata:
  name: app
  namespace: shop
  annotations: {example.com/reaches: the-pod}
spec:
  containers:
    - {name: app, image: example/main}
---
apiVersion: v1
kind: ReplicationController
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
apiVersion: apps/v1
kind: Deployment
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
apiVersion: apps/v1
kind: ReplicaSet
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
apiVersion: apps/v1
kind: StatefulSet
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
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: app, namespace: shop}
spec:
  template:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: app, image: example/main}
---
apiVersion: batch/v1
kind: Job
metadata: {name: app, namespace: shop}
spec:
  template:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      restartPolicy: Never
      containers:
        - {name: app, image: example/main}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: app, namespace: shop}
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          restartPolicy: Never
          containers:
            - {name: app, image: example/main}
