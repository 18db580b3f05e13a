# kserve/kserve aaac4e2, config/crd/full/serving.kserve.io_inferenceservices.yaml
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: app, namespace: shop}
spec:
  predictor:
    annotations: {example.com/reaches: the-pod}
    containers:
      - {name: helper, image: example/decoy}
      - {name: kserve-container, image: example/main}
  transformer:
    annotations: {example.com/reaches: the-pod}
    containers:
      - {name: helper, image: example/decoy}
      - {name: kserve-container, image: example/main}
  explainer:
    annotations: {example.com/reaches: the-pod}
    containers:
      - {name: helper, image: example/decoy}
      - {name: kserve-container, image: example/main}
  canary:
    - trafficPercent: 10
      predictor:
        annotations: {example.com/reaches: the-pod}
        containers:
          - {name: helper, image: example/decoy}
          - {name: kserve-container, image: example/main}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: app, namespace: shop}
spec:
  predictor:
    annotations: {example.com/reaches: the-pod}
    model:
      modelFormat: {name: huggingface}
    workerSpec:
      containers:
        - {name: worker-container, image: example/main}
