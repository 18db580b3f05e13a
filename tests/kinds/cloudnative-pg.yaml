# cloudnative-pg a95a534, config/crd/bases
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: app, namespace: shop}
spec:
  cluster: {name: db}
  instances: 2
  pgbouncer: {poolMode: session}
  template:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: pgbouncer, image: example/main}
