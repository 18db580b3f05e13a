apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  destination:
    name: in-cluster
    namespace: shop
  source:
    repoURL: https://git.example/platform/postrender.git
    targetRevision: main
    path: examples/chart
    plugin:
      name: postrender
      parameters:
        - name: config-file
          string: /examples/postrender.yaml
        - name: set
          map:
            web.replicas: "5"
