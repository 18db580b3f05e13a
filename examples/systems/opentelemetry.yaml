apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
  namespace: data
spec:
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
      annotations:
        instrumentation.opentelemetry.io/inject-java: "true"
    spec:
      containers:
      - name: app
        image: example.test/billing:1
