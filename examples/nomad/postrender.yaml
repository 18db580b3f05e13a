nomad:
  sidecar: {cpu: 50, memory: 64}
overrides:
  - match: {service: shop-search}
    nomad:
      sidecar: {cpu: 200}
