# apache/flink-kubernetes-operator 6e9caeb, examples/pod-template.yaml
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata: {name: app, namespace: shop}
spec:
  jobManager:
    podTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: helper, image: example/decoy}
          - {name: flink-main-container, image: example/main}
  taskManager:
    podTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: helper, image: example/decoy}
          - {name: flink-main-container, image: example/main}
