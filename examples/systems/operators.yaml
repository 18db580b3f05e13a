apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: checkout
  namespace: shop
spec:
  template:
    spec:
      containers:
        - name: checkout
          image: registry.example/checkout:3
---
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: invoices
  namespace: shop
spec:
  jobTargetRef:
    template:
      spec:
        containers:
          - name: invoices
            image: registry.example/invoices:3
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: training
  namespace: research
spec:
  workerGroupSpecs:
    - groupName: cpu
      resources: {CPU: "4"} # Ray's own logical resources
      template:
        spec:
          containers:
            - name: ray-worker
              image: registry.example/ray:2
          resources:
            requests: {cpu: "4", memory: 8Gi}
