# kubeflow/trainer 8c0f505, manifests/base/crds and runtimes
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata: {name: app, namespace: shop}
spec:
  template:
    spec:
      replicatedJobs:
        - name: dataset-initializer
          template:
            spec:
              template:
                metadata:
                  annotations: {example.com/reaches: the-pod}
                spec:
                  containers:
                    - {name: dataset-initializer, image: example/main}
        - name: node
          template:
            spec:
              template:
                metadata:
                  annotations: {example.com/reaches: the-pod}
                spec:
                  containers:
                    - {name: helper, image: example/decoy}
                    - {name: node, image: example/main}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: app}
spec:
  template:
    spec:
      replicatedJobs:
        - name: dataset-initializer
          template:
            spec:
              template:
                metadata:
                  annotations: {example.com/reaches: the-pod}
                spec:
                  containers:
                    - {name: dataset-initializer, image: example/main}
        - name: node
          template:
            spec:
              template:
                metadata:
                  annotations: {example.com/reaches: the-pod}
                spec:
                  containers:
                    - {name: helper, image: example/decoy}
                    - {name: node, image: example/main}
