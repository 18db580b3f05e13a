apiVersion: v1
kind: Namespace
metadata:
  name: data
  labels: {kuma.io/sidecar-injection: enabled}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ledger
  namespace: data
spec:
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      containers:
      - name: app
        image: example.test/ledger:1
