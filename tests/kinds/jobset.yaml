# kubernetes-sigs/jobset 08dfbdf, config/components/crd/bases
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: app, namespace: shop}
spec:
  replicatedJobs:
    - name: workers
      replicas: 2
      template:
        spec:
          template:
            metadata:
              annotations: {example.com/reaches: the-pod}
            spec:
              restartPolicy: Never
              containers:
                - {name: app, image: example/main}
