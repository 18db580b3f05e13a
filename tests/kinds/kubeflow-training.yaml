# kubeflow/training-operator 1.9, pkg/apis/kubeflow.org/v1
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: app, namespace: shop}
spec:
  pytorchReplicaSpecs:
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: pytorch, image: example/main}
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: app, namespace: shop}
spec:
  tfReplicaSpecs:
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: tensorflow, image: example/main}
---
apiVersion: kubeflow.org/v1
kind: MPIJob
metadata: {name: app, namespace: shop}
spec:
  mpiReplicaSpecs:
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: trainer, image: example/main}
            - {name: helper, image: example/decoy}
---
apiVersion: kubeflow.org/v1
kind: XGBoostJob
metadata: {name: app, namespace: shop}
spec:
  xgbReplicaSpecs:
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: xgboost, image: example/main}
---
apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata: {name: app, namespace: shop}
spec:
  paddleReplicaSpecs:
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: paddle, image: example/main}
---
apiVersion: kubeflow.org/v1
kind: JAXJob
metadata: {name: app, namespace: shop}
spec:
  jaxReplicaSpecs:
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: jax, image: example/main}
