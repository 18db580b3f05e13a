apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: payments
spec:
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
      annotations:
        dapr.io/enabled: "true"
    spec:
      containers:
        - name: cart
          image: registry.example/cart:1
