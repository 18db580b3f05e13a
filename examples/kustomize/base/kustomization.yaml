resources:
  - web.yaml
configMapGenerator:
  - name: web-settings
    literals: [CURRENCY=EUR]
