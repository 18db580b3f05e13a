# kubeflow/spark-operator 38082f3, config/crd/bases and pkg/common/spark.go
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: app, namespace: shop}
spec:
  driver:
    template:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: helper, image: example/decoy}
          - {name: spark-kubernetes-driver, image: example/main}
  executor:
    instances: 2
    template:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: helper, image: example/decoy}
          - {name: spark-kubernetes-executor, image: example/main}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata: {name: app, namespace: shop}
spec:
  schedule: "0 3 * * *"
  template:
    driver:
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: spark-kubernetes-driver, image: example/main}
    executor:
      instances: 2
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: spark-kubernetes-executor, image: example/main}
