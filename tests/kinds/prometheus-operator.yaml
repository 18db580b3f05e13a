# prometheus-operator 6adcebc, example/prometheus-operator-crd
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  podMetadata:
    annotations: {example.com/reaches: the-pod}
  containers:
    - {name: helper, image: example/decoy}
    - {name: prometheus, image: example/main}
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: PrometheusAgent
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  podMetadata:
    annotations: {example.com/reaches: the-pod}
  containers:
    - {name: helper, image: example/decoy}
    - {name: prometheus, image: example/main}
---
apiVersion: monitoring.coreos.com/v1
kind: Alertmanager
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  podMetadata:
    annotations: {example.com/reaches: the-pod}
  containers:
    - {name: helper, image: example/decoy}
    - {name: alertmanager, image: example/main}
---
apiVersion: monitoring.coreos.com/v1
kind: ThanosRuler
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  podMetadata:
    annotations: {example.com/reaches: the-pod}
  containers:
    - {name: helper, image: example/decoy}
    - {name: thanos-ruler, image: example/main}
