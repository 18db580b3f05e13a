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
  - &sized
    sidecar.istio.io/proxyCPU: 50m
    sidecar.istio.io/proxyMemory: 64Mi
    sidecar.istio.io/proxyCPULimit: 1000m
    sidecar.istio.io/proxyMemoryLimit: 512Mi
  - &evictable
    cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: istio-data,workload-socket,credential-socket,workload-certs
  - &stamps {<<: [*sized, *evictable]}
  - &meshed {metadata: {annotations: *stamps}}
  - &queue
    queue.sidecar.serving.knative.dev/cpu-resource-request: 25m
    queue.sidecar.serving.knative.dev/memory-resource-request: 50Mi
    queue.sidecar.serving.knative.dev/cpu-resource-limit: 500m
    queue.sidecar.serving.knative.dev/memory-resource-limit: 200Mi

cases:
  inside-container-field:
    why: "The block slid into a port, where Kubernetes drops it."
    at: 0.spec.template.spec.containers.0
    patch: {ports: {0: {resources: null}}, resources: *wanted}
    rewrites: 5
  misspelt-resources:
    why: "A letter is missing from resources, and the block holds only requests and limits."
    at: 0.spec.tfReplicaSpecs.Worker.template.spec.containers.0
    patch: {resouces: null, resources: *wanted}
    rewrites: 3
  sizes-beside-empty-limits:
    why: "The sizes follow an empty limits and lack one level of indentation."
    at: 0.spec.template.spec.containers.0.resources
    patch: {cpu: null, memory: null, limits: {cpu: 700m, memory: 640Mi}}
    rewrites: 3
  emptied-by-repeat:
    why: "A second, empty resources wipes out the first."
    at: 0.spec.template.spec.containers.0
    patch: {resources: *wanted}
    rewrites: 1
  blank-limit-is-zero:
    why: "null was meant as no limit; Kubernetes reads 0 and refuses the request."
    at: 0.spec.template.spec.containers.0.resources
    patch: {limits: {cpu: null}}
    rewrites: 1
  memory-in-millibytes:
    why: "384m is less than a byte, so the pod never starts. M or Mi? No guess, but never silent."
    warns: true
  sidecar-millibytes:
    why: "A queue-proxy memory limit under one byte stops every revision in the cluster."
    warns: true
  cpu-in-whole-cores:
    why: "500 cores beside 256Mi: the m is missing, and the pod stays pending."
    warns: true
  annotations-beside-metadata:
    why: "Nothing reads annotations beside metadata, so the default replaces the owner's 300m."
    patch: *meshed
    warns: true
  unknown-size-annotation:
    why: "Knative has no such key, so the default replaces the owner's 15m."
    patch: {metadata: {annotations: *queue}}
    warns: true
  eviction-key-as-label:
    why: "The label does nothing, but it shows the owner's wish: the pod is sized and not made evictable."
    patch: {metadata: {annotations: *sized}}
    warns: true
  retired-karpenter-key:
    why: "Karpenter 1.0 no longer reads do-not-evict, so the pod is not protected."
    warns: true
  sizes-without-level:
    why: "Requests or limits? No guess."
    warns: true
  mem-for-memory:
    why: "mem is no resource."
    warns: true
  empty-string-limit:
    why: "An empty string is no quantity."
    warns: true
  resources-as-list:
    why: "A list where a mapping belongs."
    warns: true
  resources-as-go-map:
    why: "The template printed the value without toYaml."
    warns: true
  before-init-containers:
    why: "The block stands above the init containers; it is the app's."
    patch: {spec: {resources: null, containers: {0: {resources: *wanted}}}}
    rewrites: 5
    warns: false
  only-proxy-cpu-limit:
    why: "A lone limit annotation would discard the mesh's other three sizes."
    patch: {metadata: {annotations: {<<: *stamps, sidecar.istio.io/proxyCPULimit: "3"}}}
    warns: false
  kserve-request-over-default:
    why: "The runtime's limits are only assumed, so nothing changes; check and explain report the clash."
