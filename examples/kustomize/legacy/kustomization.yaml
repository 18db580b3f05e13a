namespace: shop
resources:
  - ../base
transformers:
  - postrender.yaml
