# argoproj/argo-rollouts 9f8d111, manifests/crds
apiVersion: argoproj.io/v1alpha1
kind: Rollout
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
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata: {name: app, namespace: shop}
spec:
  templates:
    - name: baseline
      replicas: 2
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: app, image: example/main}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: app, namespace: shop}
spec:
  metrics:
    - name: smoke
      provider:
        job:
          spec:
            template:
              metadata:
                annotations: {example.com/reaches: the-pod}
              spec:
                restartPolicy: Never
                containers:
                  - {name: app, image: example/main}
---
apiVersion: argoproj.io/v1alpha1
kind: ClusterAnalysisTemplate
metadata: {name: app}
spec:
  metrics:
    - name: smoke
      provider:
        job:
          spec:
            template:
              metadata:
                annotations: {example.com/reaches: the-pod}
              spec:
                restartPolicy: Never
                containers:
                  - {name: app, image: example/main}
