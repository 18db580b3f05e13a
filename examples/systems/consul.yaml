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
        consul.hashicorp.com/connect-inject: "true"
    spec:
      containers:
        - name: cart
          image: registry.example/cart:1
