apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: ranker
  namespace: shop
spec:
  predictor:
    model:
      modelFormat: {name: sklearn}
      storageUri: s3://models/ranker
    resources:
      requests: {cpu: 500m, memory: 1Gi}
