apiVersion: postrender/v1
kind: Capture
serverVersion: v1.33
captured:
- ConfigMap
- Deployment.apps
- Job.batch
- LimitRange
- MutatingWebhookConfiguration.admissionregistration.k8s.io
- Namespace
- Node
- NodePool.karpenter.sh
- Pod
- PodDisruptionBudget.policy
- ResourceQuota
unread: []
objects: 11
lastObject: "crc32:53659d59"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: istio-sidecar-injector
  namespace: istio-system
data:
  config: |
    policy: enabled
  values: |
    {
      "global": {
        "proxy": {
          "resources": {
            "requests": {
              "cpu": "200m",
              "memory": "256Mi"
            },
            "limits": {
              "cpu": "2",
              "memory": "1Gi"
            }
          }
        }
      }
    }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: istiod
  namespace: istio-system
  labels:
    app: istiod
    istio.io/rev: default
spec:
  template:
    spec:
      containers:
      - name: discovery
        image: "pilot:1.28.1"
        env:
        - name: ENABLE_NATIVE_SIDECARS
          value: "false"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cluster-autoscaler
  namespace: kube-system
spec:
  template:
    spec:
      containers:
      - name: cluster-autoscaler
        image: "cluster-autoscaler:v1.35.0"
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: istio-sidecar-injector
  labels:
    istio.io/rev: default
webhooks:
- name: namespace.sidecar-injector.istio.io
  namespaceSelector:
    matchExpressions:
    - key: istio-injection
      operator: In
      values:
      - enabled
  objectSelector:
    matchExpressions:
    - key: sidecar.istio.io/inject
      operator: NotIn
      values:
      - "false"
  clientConfig:
    service:
      name: istiod
      namespace: istio-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: default
  labels:
    kubernetes.io/metadata.name: default
---
apiVersion: v1
kind: Namespace
metadata:
  name: istio-system
  labels:
    kubernetes.io/metadata.name: istio-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: kube-node-lease
  labels:
    kubernetes.io/metadata.name: kube-node-lease
---
apiVersion: v1
kind: Namespace
metadata:
  name: kube-public
  labels:
    kubernetes.io/metadata.name: kube-public
---
apiVersion: v1
kind: Namespace
metadata:
  name: kube-system
  labels:
    kubernetes.io/metadata.name: kube-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    istio-injection: enabled
    kubernetes.io/metadata.name: shop
---
apiVersion: v1
kind: Node
metadata:
  name: kubelet-1-33
status:
  nodeInfo:
    kubeletVersion: v1.33
