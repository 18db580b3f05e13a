apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-search
  namespace: {{ .Release.Namespace }}
spec:
  replicas: 2
  selector:
    matchLabels:
      app: search
  template:
    metadata:
      labels:
        app: search
    spec:
      containers:
        - name: search
          image: {{ .Values.search.image }}
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
          volumeMounts:
            - name: index
              mountPath: /var/lib/index
      volumes:
        - name: index # takes an hour to rebuild
          emptyDir: {}
