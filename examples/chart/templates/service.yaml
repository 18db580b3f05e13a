apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    app: web
  ports:
    - name: http
      port: 80
      targetPort: 8080
