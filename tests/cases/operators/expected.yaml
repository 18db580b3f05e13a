# What the filter must make of each input in this folder. ../../judge.py explains the keys.
config:
  sidecars:
    istio-proxy:
      namespaces: [mesh]
      resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 1000m, memory: 512Mi}}
    queue-proxy:
      resources: {requests: {cpu: 25m, memory: 50Mi}, limits: {cpu: 500m, memory: 200Mi}}

shapes:
  - &wanted {requests: {cpu: 200m}, limits: {memory: 256Mi}}
  - &moved {spec: {resources: null, containers: {0: {resources: *wanted}}}}
  - &sized
    sidecar.istio.io/proxyCPU: 50m
    sidecar.istio.io/proxyMemory: 64Mi
    sidecar.istio.io/proxyCPULimit: 1000m
    sidecar.istio.io/proxyMemoryLimit: 512Mi
  - &only-sized {metadata: {annotations: *sized}}
  - &no-eviction {eviction: {mode: none}}
  - &pod-mode-alone {eviction: {mode: pod}, overrides: [{match: {name: "*"}, skip: [sidecars]}]}
  - &list cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes

cases:
  flink-shared-template:
    why: "The shared template is no pod. Both real pods hold data, so neither becomes evictable."
    config: *pod-mode-alone
  restarts-work:
    why: "KEDA deletes the running Jobs of a changed ScaledJob."
    at: 0.spec.jobTargetRef.template
    patch: *only-sized
    warns: true
  restarts-flink:
    why: "A changed template redeploys the job, by default without its state."
    config: *no-eviction
    at: 0.spec
    patch: {jobManager: {podTemplate: *only-sized}, taskManager: {podTemplate: *only-sized}}
    warns: true
  immutable:
    why: "An existing JobSet refuses a changed template."
    at: 0.spec.replicatedJobs.0.template.spec.template
    patch: *only-sized
    warns: true
  immutable-game-server-set:
    why: "An existing Agones GameServerSet refuses a changed template."
    at: 0.spec.template.spec.template
    patch: *moved
    rewrites: 3
    warns: true
  kserve-default:
    why: "KServe fills in a request of 2Gi, so the moved limit would get the pod refused."
    warns: true
  kserve-worker:
    why: "The worker is the first container, named or not; KServe refuses a second."
    at: 0.spec.predictor.workerSpec
    patch: {resources: null, containers: {0: {resources: {requests: {cpu: "2", memory: 8Gi}, limits: {cpu: "4", memory: 16Gi}}}}}
    rewrites: 3
  pooler:
    why: "The block sizes the operator's init container; pgbouncer has its own."
    warns: false
  operator-overwrites:
    why: "Spark overwrites these values, so a move would restart the run and size nothing."
    warns: true
  ray-head:
    why: "Its controller keeps the head from eviction; pod mode is only to release volumes."
    config: *pod-mode-alone
  consul-user-volume:
    why: "A volume that the owner has Consul add is the app's, and protects the pod."
    config: {eviction: {mode: pod, volumes: [tmp]}}
  consul-multi-port:
    why: "A multi-port pod has a proxy for each service, named after it."
    config: {<<: *no-eviction, autoscalers: {vpa: exclude-sidecars}}
    at: 0.spec
    patch:
      resourcePolicy:
        containerPolicies:
          - {containerName: consul-dataplane-web, mode: "Off"}
          - {containerName: consul-dataplane-web-admin, mode: "Off"}
  prometheus-agent-daemonset:
    why: "These are DaemonSet pods; protecting them would hold every node."
    config: {eviction: {mode: protect}}
  kibana-volumes:
    why: "ECK adds five emptyDirs by default, and one that is not listed pins the node."
    config: {eviction: {volumes: ["*"]}}
    at: 0.spec.podTemplate.metadata.annotations
    patch: {*list : "kibana-data,kibana-plugins,elastic-internal-kibana-config-local,kibana-logs,temp-volume"}
  linkerd-webhooks-disabled:
    why: "The Namespace's label keeps Linkerd's webhook away, whatever the pod asks."
  deployment-config-v1:
    why: "oc still takes a DeploymentConfig with no API group."
    patch: *moved
    rewrites: 3
  gcsfuse:
    why: "The gcsfuse sidecar is sized by annotations, and brings three emptyDirs."
    config:
      sidecars:
        gke-gcsfuse-sidecar:
          resources:
            requests: {cpu: 100m, memory: 128Mi, ephemeral-storage: 1Gi}
            limits: {cpu: 500m, memory: 512Mi, ephemeral-storage: 2Gi}
    at: 0.spec.template.metadata.annotations
    patch:
      gke-gcsfuse/cpu-request: 100m
      gke-gcsfuse/memory-request: 128Mi
      gke-gcsfuse/ephemeral-storage-request: 1Gi
      gke-gcsfuse/cpu-limit: 500m
      gke-gcsfuse/memory-limit: 512Mi
      gke-gcsfuse/ephemeral-storage-limit: 2Gi
      *list : gke-gcsfuse-tmp,gke-gcsfuse-buffer,gke-gcsfuse-cache
  opentelemetry:
    why: "The Java agent arrives in an emptyDir, which pins the node."
    at: 0.spec.template.metadata.annotations
    patch: {*list : opentelemetry-auto-instrumentation-java}
  kuma:
    why: "Kuma goes by labels, the pod's before the Namespace's, and adds two emptyDirs."
    at: 0.spec.template.metadata.annotations
    patch: {*list : "kuma-init-tmp,kuma-sidecar-tmp"}
  training-runtime:
    why: "A training runtime holds a JobSet, and its main container is called node."
    at: 0.spec.template.spec.replicatedJobs.0.template.spec.template
    patch: {spec: {resources: null, containers: {1: {resources: *wanted}}}}
    rewrites: 3
  ray-cron-job:
    why: "A RayCronJob holds a RayJob's spec."
    at: 0.spec.jobTemplate.rayClusterSpec.headGroupSpec.template
    patch: *moved
    rewrites: 3
  empty-pod-resources:
    why: "On 1.34 the empty block makes this Guaranteed pod BestEffort."
    args: [--kube-version, "1.34"]
    warns: true
  hugepages-budget:
    why: "In a Pod, though not in a template, the containers' requests complete a budget of huge pages alone."
    args: [--kube-version, "1.34"]
    warns: false
  zero-under-ratio:
    why: "A ratio refuses a zero request, even beside a zero limit."
    args: [--kube-version, "1.33"]
    warns: true
  limit-range-guard:
    why: "The configured 1000m is over the maximum. That Istio's shipped limit is too excuses nothing."
    config: *no-eviction
    warns: true
