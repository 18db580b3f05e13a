apiVersion: postrender/v1
kind: Capture
serverVersion: v1.34.3
captured:
- AdvancedCronJob.apps.kruise.io
- ConfigMap
- Deployment.apps
- GameServerSet.agones.dev
- Job.batch
- JobSet.jobset.x-k8s.io
- LimitRange
- MutatingWebhookConfiguration.admissionregistration.k8s.io
- Namespace
- Node
- NodePool.karpenter.sh
- Pod
- PodDisruptionBudget.policy
- ResourceQuota
unread: []
objects: 37
lastObject: "crc32:a40e283b"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: istio
  namespace: istio-system
  labels:
    istio.io/rev: default
data:
  mesh: |
    {}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: istio-blue
  namespace: istio-system
  labels:
    istio.io/rev: blue
data:
  mesh: |
    {}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: istio-sidecar-injector
  namespace: istio-system
  labels:
    istio.io/rev: default
data:
  config: |
    policy: enabled
    neverInjectSelector:
    - matchLabels:
        tier: batch
    alwaysInjectSelector: []
    defaultTemplates:
    - sidecar
  values: |
    {
      "global": {
        "proxy": {
          "resources": {
            "requests": {
              "cpu": "10m",
              "memory": "40Mi"
            },
            "limits": {
              "cpu": null,
              "memory": 300000000.0
            }
          }
        }
      },
      "pilot": {
        "cni": {
          "enabled": false
        }
      },
      "sidecarInjectorWebhook": {
        "templates": {
          "spire": ""
        }
      }
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: istio-sidecar-injector-blue
  namespace: istio-system
  labels:
    istio.io/rev: blue
data:
  config: |
    policy: enabled
    neverInjectSelector: []
    alwaysInjectSelector: []
    defaultTemplates:
    - sidecar
    injectedAnnotations: null
  values: |
    {
      "global": {
        "proxy": {
          "resources": {
            "requests": {
              "cpu": "50m",
              "memory": "64Mi"
            },
            "limits": {
              "cpu": "500m",
              "memory": "256Mi"
            }
          }
        }
      },
      "pilot": {
        "cni": {
          "enabled": true
        }
      },
      "sidecarInjectorWebhook": {
        "templates": {
          "spire": ""
        }
      }
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-defaults
  namespace: knative-serving
data:
  revision-cpu-request: 300m
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-deployment
  namespace: knative-serving
data:
  queue-sidecar-cpu-request: 35m
  queueSidecarMemoryLimit: 222Mi
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: linkerd-config
  namespace: linkerd
data:
  values: |
    proxy:
      resources:
        cpu:
          request: 70m
          limit: ""
      nativeSidecar: true
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: inferenceservice-config
  namespace: models
data:
  deploy: |
    {
      "defaultDeploymentMode": "Standard"
    }
  storageInitializer: |
    {
      "cpuRequest": "150m"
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
    app.kubernetes.io/version: "1.28.2"
spec:
  template:
    spec:
      containers:
      - name: discovery
        image: "pilot:1.28.2"
        env:
        - name: ENABLE_NATIVE_SIDECARS
          value: "false"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: istiod-blue
  namespace: istio-system
  labels:
    app: istiod
    istio.io/rev: blue
    app.kubernetes.io/version: "1.28.2"
spec:
  template:
    spec:
      containers:
      - name: discovery
        image: "pilot:1.28.2"
        env:
        - name: ENABLE_NATIVE_SIDECARS
          value: "true"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scaler
  namespace: kube-system
spec:
  template:
    spec:
      containers:
      - name: scaler
        image: "cluster-autoscaler:v1.33.1"
        command:
        - "--skip-nodes-with-system-pods=false"
        args:
        - "--skip-nodes-with-local-storage"
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
spec:
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: istio-data
        sidecar.istio.io/proxyCPU: "0.05"
        sidecar.istio.io/proxyMemory: 64Mi
    spec:
      initContainers:
      - name: logs
        restartPolicy: Always
        resources: {}
      containers:
      - name: app
        resources:
          requests:
            cpu: 250m
---
apiVersion: batch/v1
kind: Job
metadata:
  name: unstamped
  namespace: shop
spec:
  template:
    spec:
      containers:
      - name: app
        resources: {}
---
apiVersion: jobset.x-k8s.io/v1
kind: JobSet
metadata:
  name: train
  namespace: shop
spec:
  replicatedJobs:
  - name: a
    template:
      spec:
        template:
          metadata:
            annotations:
              cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: istio-data
              sidecar.istio.io/proxyCPU: "0.05"
              sidecar.istio.io/proxyMemory: 64Mi
          spec:
            initContainers:
            - name: logs
              restartPolicy: Always
            containers:
            - name: app
              resources:
                requests:
                  cpu: 250m
  - name: b
    template:
      spec:
        template:
          metadata:
            annotations:
              cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: istio-data
              sidecar.istio.io/proxyCPU: "0.05"
              sidecar.istio.io/proxyMemory: 64Mi
          spec:
            initContainers:
            - name: logs
              restartPolicy: Always
            containers:
            - name: app
              resources:
                requests:
                  cpu: 250m
---
apiVersion: v1
kind: LimitRange
metadata:
  name: bounds
  namespace: stable
spec:
  limits:
  - default:
      memory: 1Gi
    defaultRequest:
      memory: 1Gi
    max:
      memory: 1Gi
    type: Container
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: inferenceservice.serving.kserve.io
webhooks:
- name: inferenceservice.kserve-webhook-server.pod-mutator
  namespaceSelector: {}
  objectSelector: {}
  clientConfig:
    service:
      name: kserve
      namespace: models
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: istio-revision-tag-stable
  labels:
    istio.io/rev: blue
    istio.io/tag: stable
webhooks:
- name: rev.namespace.sidecar-injector.istio.io
  namespaceSelector:
    matchExpressions:
    - key: istio.io/rev
      operator: In
      values:
      - stable
    - key: istio-injection
      operator: DoesNotExist
  objectSelector:
    matchExpressions:
    - key: sidecar.istio.io/inject
      operator: NotIn
      values:
      - "false"
  clientConfig:
    service:
      name: istiod-blue
      namespace: istio-system
- name: rev.object.sidecar-injector.istio.io
  namespaceSelector:
    matchExpressions:
    - key: istio.io/rev
      operator: DoesNotExist
    - key: istio-injection
      operator: DoesNotExist
  objectSelector:
    matchExpressions:
    - key: sidecar.istio.io/inject
      operator: NotIn
      values:
      - "false"
    - key: istio.io/rev
      operator: In
      values:
      - stable
  clientConfig:
    service:
      name: istiod-blue
      namespace: istio-system
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: istio-sidecar-injector
  labels:
    istio.io/rev: default
webhooks:
- name: rev.namespace.sidecar-injector.istio.io
  namespaceSelector:
    matchExpressions:
    - key: istio.io/rev
      operator: In
      values:
      - default
    - key: istio-injection
      operator: DoesNotExist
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
- name: rev.object.sidecar-injector.istio.io
  namespaceSelector:
    matchExpressions:
    - key: istio.io/rev
      operator: DoesNotExist
    - key: istio-injection
      operator: DoesNotExist
  objectSelector:
    matchExpressions:
    - key: sidecar.istio.io/inject
      operator: NotIn
      values:
      - "false"
    - key: istio.io/rev
      operator: In
      values:
      - default
  clientConfig:
    service:
      name: istiod
      namespace: istio-system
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
- name: object.sidecar-injector.istio.io
  namespaceSelector:
    matchExpressions:
    - key: istio-injection
      operator: DoesNotExist
    - key: istio.io/rev
      operator: DoesNotExist
  objectSelector:
    matchExpressions:
    - key: sidecar.istio.io/inject
      operator: In
      values:
      - "true"
    - key: istio.io/rev
      operator: DoesNotExist
  clientConfig:
    service:
      name: istiod
      namespace: istio-system
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: istio-sidecar-injector-blue
  labels:
    istio.io/rev: blue
webhooks:
- name: rev.namespace.sidecar-injector.istio.io
  namespaceSelector:
    matchExpressions:
    - key: istio.io/rev
      operator: In
      values:
      - blue
    - key: istio-injection
      operator: DoesNotExist
  objectSelector:
    matchExpressions:
    - key: sidecar.istio.io/inject
      operator: NotIn
      values:
      - "false"
  clientConfig:
    service:
      name: istiod-blue
      namespace: istio-system
- name: rev.object.sidecar-injector.istio.io
  namespaceSelector:
    matchExpressions:
    - key: istio.io/rev
      operator: DoesNotExist
    - key: istio-injection
      operator: DoesNotExist
  objectSelector:
    matchExpressions:
    - key: sidecar.istio.io/inject
      operator: NotIn
      values:
      - "false"
    - key: istio.io/rev
      operator: In
      values:
      - blue
  clientConfig:
    service:
      name: istiod-blue
      namespace: istio-system
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: linkerd-proxy-injector-webhook-config
webhooks:
- name: linkerd-proxy-injector.linkerd.io
  namespaceSelector: {}
  objectSelector: {}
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
  name: knative-serving
  labels:
    kubernetes.io/metadata.name: knative-serving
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
  name: linked
  labels:
    kubernetes.io/metadata.name: linked
  annotations:
    config.linkerd.io/proxy-memory-limit: 99Mi
    linkerd.io/inject: enabled
---
apiVersion: v1
kind: Namespace
metadata:
  name: linkerd
  labels:
    kubernetes.io/metadata.name: linkerd
---
apiVersion: v1
kind: Namespace
metadata:
  name: models
  labels:
    kubernetes.io/metadata.name: models
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    "1": "010"
    istio-injection: enabled
    kubernetes.io/metadata.name: shop
    "on": "yes"
---
apiVersion: v1
kind: Namespace
metadata:
  name: stable
  labels:
    istio.io/rev: stable
    kubernetes.io/metadata.name: stable
---
apiVersion: v1
kind: Node
metadata:
  name: kubelet-1-33
status:
  nodeInfo:
    kubeletVersion: v1.33
---
apiVersion: v1
kind: Node
metadata:
  name: kubelet-1-34-karpenter
  labels:
    karpenter.sh/nodepool: any
status:
  nodeInfo:
    kubeletVersion: v1.34
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: spot
---
apiVersion: v1
kind: Pod
metadata:
  name: debug
  namespace: default
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: istio-data
    sidecar.istio.io/proxyCPU: "0.05"
    sidecar.istio.io/proxyMemory: 64Mi
spec:
  initContainers:
  - name: logs
    restartPolicy: Always
    resources: {}
  containers:
  - name: app
    resources:
      requests:
        cpu: 250m
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: all
  namespace: stable
spec:
  maxUnavailable: 0
  selector: {}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: compute
  namespace: stable
spec:
  hard:
    requests.cpu: "4"
status:
  hard:
    requests.cpu: "4"
  used:
    requests.cpu: 3900m
