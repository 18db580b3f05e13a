# kedacore/keda 8b4f083, config/crd/bases
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: app, namespace: shop}
spec:
  jobTargetRef:
    template:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        restartPolicy: Never
        containers:
          - {name: app, image: example/main}
