# kubernetes-sigs/lws 060ab4d, config/crd/bases
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 4
    leaderTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: leader, image: example/main}
    workerTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: worker, image: example/main}
