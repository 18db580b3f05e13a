# A pod with everything around it that the reports consult.
apiVersion: v1
kind: LimitRange
metadata: {name: range}
spec:
  limits:
    - {type: Container, default: {cpu: 500m}, max: {memory: 256Mi}, maxLimitRequestRatio: {cpu: 20}}
    - {type: Pod, min: {cpu: 10m}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota}
spec:
  hard: {limits.memory: 10Gi}
  scopes: [NotTerminating]
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [low]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db}
spec:
  minAvailable: 100%
  selector:
    matchLabels: {app: db}
    matchExpressions: [{key: tier, operator: DoesNotExist}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  template:
    metadata:
      labels: {app: db}
      annotations:
        sidecar.istio.io/userVolume: '{"certs": {"secret": {}}}'
    spec:
      initContainers:
        - {name: backup, image: backup, restartPolicy: Always}
      containers:
        - name: db
          image: db
          resources: {requests: {cpu: 100m}, limits: {memory: 128Mi}}
      resources: {limits: {cpu: 2}}
