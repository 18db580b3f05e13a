apiVersion: example.com/v1
kind: Worker
metadata:
  name: imports
  namespace: research
spec:
  pools:
    - template:
        spec:
          containers:
            - {name: metrics, image: registry.example/metrics:1}
            - name: worker
              image: registry.example/worker:1
          resources:
            requests: {cpu: "2"}
