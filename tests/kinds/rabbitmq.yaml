# rabbitmq/cluster-operator 06cda8e, config/crd/bases
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: app, namespace: shop}
spec:
  replicas: 3
  override:
    statefulSet:
      spec:
        template:
          metadata:
            annotations: {example.com/reaches: the-pod}
          spec:
            containers:
              - {name: helper, image: example/decoy}
              - {name: rabbitmq, image: example/main}
