---
# Source: shop/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: shop
  namespace: shop
spec:
  selector:
    app: web
  ports:
    - name: http
      port: 80
      targetPort: 8080
---
# Source: shop/templates/search.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-search
  namespace: shop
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
          image: registry.example/shop/search:1.4.2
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
---
# Source: shop/templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-web
  namespace: shop
spec:
  replicas: 3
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
          image: registry.example/shop/web:1.4.2
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      resources: # sized for the sale
        limits:
          memory: 256Mi
        requests:
          cpu: 250m
          memory: 256Mi
      volumes:
        - name: tmp
          emptyDir: {}
