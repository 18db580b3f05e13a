# As behind mercari/tortoise#415: only the Namespace shows that the pod gets a proxy.
apiVersion: v1
kind: Namespace
metadata:
  name: market
  labels: {istio-injection: enabled}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: market
spec:
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers:
        - name: cart
          image: registry.example/cart:1
          resources:
            requests: {cpu: 250m, memory: 256Mi}
---
apiVersion: autoscaling.mercari.com/v1beta3
kind: Tortoise
metadata:
  name: cart
  namespace: market
spec:
  updateMode: Auto
  targetRefs:
    scaleTargetRef: {kind: Deployment, name: cart}
  autoscalingPolicy:
    - containerName: cart
      policy: {cpu: Horizontal, memory: Vertical}
