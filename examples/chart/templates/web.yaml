apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.web.replicas }}
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: {{ .Values.web.image }}
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      resources: # sized for the sale
        {{- toYaml .Values.web.resources | nindent 8 }}
      volumes:
        - name: tmp
          emptyDir: {}
