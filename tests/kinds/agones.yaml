# googleforgames/agones b19d5fe, examples/gameserver.yaml and fleet.yaml
apiVersion: agones.dev/v1
kind: GameServer
metadata: {name: app, namespace: shop}
spec:
  container: game
  template:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: game, image: example/main}
---
apiVersion: agones.dev/v1
kind: Fleet
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  template:
    spec:
      container: game
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: game, image: example/main}
---
apiVersion: agones.dev/v1
kind: GameServerSet
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  template:
    spec:
      container: game
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: game, image: example/main}
