# grafana/grafana-operator 60d3ebd, config/crd/bases
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: app, namespace: shop}
spec:
  deployment:
    spec:
      template:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: grafana, image: example/main}
