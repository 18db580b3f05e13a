web:
  image: registry.example/shop/web:1.4.2
  replicas: 3
  resources:
    requests:
      cpu: 250m
      memory: 256Mi
    limits:
      memory: 256Mi
search:
  image: registry.example/shop/search:1.4.2
