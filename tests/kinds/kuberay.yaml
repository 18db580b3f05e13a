# ray-project/kuberay feeaf72, ray-operator/config/crd/bases
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: app, namespace: shop}
spec:
  headGroupSpec:
    template:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: ray-head, image: example/main}
          - {name: helper, image: example/decoy}
  workerGroupSpecs:
    - groupName: small
      replicas: 2
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: ray-worker, image: example/main}
            - {name: helper, image: example/decoy}
---
apiVersion: ray.io/v1
kind: RayService
metadata: {name: app, namespace: shop}
spec:
  rayClusterConfig:
    headGroupSpec:
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: ray-head, image: example/main}
            - {name: helper, image: example/decoy}
    workerGroupSpecs:
      - groupName: small
        replicas: 2
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            containers:
              - {name: ray-worker, image: example/main}
              - {name: helper, image: example/decoy}
---
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: app, namespace: shop}
spec:
  rayClusterSpec:
    headGroupSpec:
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: ray-head, image: example/main}
            - {name: helper, image: example/decoy}
    workerGroupSpecs:
      - groupName: small
        replicas: 2
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            containers:
              - {name: ray-worker, image: example/main}
              - {name: helper, image: example/decoy}
  submitterPodTemplate:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      restartPolicy: Never
      containers:
        - {name: submitter, image: example/main}
        - {name: helper, image: example/decoy}
---
apiVersion: ray.io/v1
kind: RayCronJob
metadata: {name: app, namespace: shop}
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    rayClusterSpec:
      headGroupSpec:
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            containers:
              - {name: ray-head, image: example/main}
              - {name: helper, image: example/decoy}
      workerGroupSpecs:
        - groupName: small
          replicas: 2
          template:
            metadata:
              annotations: {example.com/reaches: the-pod}
            spec:
              containers:
                - {name: ray-worker, image: example/main}
                - {name: helper, image: example/decoy}
    submitterPodTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        restartPolicy: Never
        containers:
          - {name: submitter, image: example/main}
          - {name: helper, image: example/decoy}
