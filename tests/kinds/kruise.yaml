# openkruise/kruise 07169cf, apis/apps/v1beta1
apiVersion: apps.kruise.io/v1beta1
kind: CloneSet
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
apiVersion: apps.kruise.io/v1beta1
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
apiVersion: apps.kruise.io/v1beta1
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
apiVersion: apps.kruise.io/v1beta1
kind: BroadcastJob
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
apiVersion: apps.kruise.io/v1beta1
kind: AdvancedCronJob
metadata: {name: app, namespace: shop}
spec:
  schedule: "0 3 * * *"
  template:
    jobTemplate:
      spec:
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            restartPolicy: Never
            containers:
              - {name: app, image: example/main}
---
apiVersion: apps.kruise.io/v1beta1
kind: AdvancedCronJob
metadata: {name: app, namespace: shop}
spec:
  schedule: "0 3 * * *"
  template:
    broadcastJobTemplate:
      spec:
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            restartPolicy: Never
            containers:
              - {name: app, image: example/main}
---
apiVersion: apps.kruise.io/v1beta1
kind: UnitedDeployment
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  template:
    statefulSetTemplate:
      spec:
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            containers:
              - {name: app, image: example/main}
---
apiVersion: apps.kruise.io/v1beta1
kind: UnitedDeployment
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  template:
    advancedStatefulSetTemplate:
      spec:
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            containers:
              - {name: app, image: example/main}
---
apiVersion: apps.kruise.io/v1beta1
kind: UnitedDeployment
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  template:
    cloneSetTemplate:
      spec:
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            containers:
              - {name: app, image: example/main}
---
apiVersion: apps.kruise.io/v1beta1
kind: UnitedDeployment
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  template:
    deploymentTemplate:
      spec:
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            containers:
              - {name: app, image: example/main}
