apiVersion: apps/v1
kind: Deployment
metadata:
  name: reader
  namespace: data
spec:
  selector:
    matchLabels: {app: reader}
  template:
    metadata:
      labels: {app: reader}
      annotations:
        gke-gcsfuse/volumes: "true"
    spec:
      containers:
      - name: app
        image: example.test/reader:1
      volumes:
      - name: bucket
        csi:
          driver: gcsfuse.csi.storage.gke.io
          volumeAttributes: {bucketName: reports}
