# What the filter must make of each input in this folder. ../judge.py explains the keys.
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
  equals-value-tag:
    why: "A bare = is a string; Alertmanager CRDs have one."
    warns: false
  octal-mode:
    why: "0440 keeps its spelling."
    patch: *meshed
    warns: false
  quoted-no-on:
    why: "Quoted words stay strings."
    patch: *meshed
  bare-yes-boolean:
    why: "Kubernetes reads hostNetwork yes as true, so there is no sidecar."
  exponent-string:
    why: "Digits-e-digits stays a string."
    patch: *meshed
  timestamp:
    why: "Dates and 12:30 keep their spelling."
    patch: *meshed
  big-int:
    why: "No digit is lost."
    patch: *meshed
  long-line:
    why: "No folding."
  block-final-newline:
    why: "A block that ends a document keeps its newlines."
  merge-key:
    why: "Two containers through a merge key; the pod-level block is doubtful and stays."
    patch: *meshed
    warns: true
  aliased-annotations:
    why: "The edit must not leak into the anchor."
    patch: *meshed
    rewrites: 1
  list-shared-anchor:
    why: "A List stays whole."
  duplicate-label:
    why: "Helm accepts a repeated key."
  duplicate-resources:
    why: "A repeated key does not stop the edit."
    patch: *meshed
  empty-documents:
    why: "Empty documents never become null."
  dashes-in-string:
    why: "Dashes inside a block are no separator."
  glued-separator:
    why: "kubectl refuses this; never merge the two objects."
    refuses: true
  flow-document:
    why: "Helm 4 hands JSON templates over as flow YAML."
    at: "0"
    patch: {spec: {resources: null, containers: {0: {resources: {limits: {memory: 256Mi}}}}}}
    rewrites: 1
  empty-stdin:
    why: "A chart may render nothing."
  noise-on-stdin:
    why: "Log lines in the stream."
    refuses: true
  hook-twin:
    why: "Two objects may share a name."
  krm-resourcelist:
    why: "A ResourceList comes back as one."
    at: 0.items.0.spec.template
    patch: *moved
    rewrites: 3
  pod-spec:
    why: "The block sits beside containers."
    patch: *moved
    rewrites: 3
  pod-level-on-purpose:
    why: "With a native sidecar of its own, this may be a shared budget."
    warns: true
  limits-under-container:
    why: "Bare requests and limits."
    at: 0.spec.template.spec.containers.0
    patch: {requests: null, limits: null, resources: *wanted}
    rewrites: 2
  under-volume:
    why: "The block slid into a volume; the claim's own request stays."
    patch: {spec: {volumes: {1: {resources: null}}, containers: {0: {resources: *wanted}}}}
    rewrites: 3
  workload-spec:
    why: "The block sits in the Deployment's spec."
    at: 0.spec
    patch: {resources: null, template: *moved}
    rewrites: 3
  request-typo:
    why: "request for requests."
    at: 0.spec.template.spec.containers.0
    patch: {resources: {request: null, requests: {cpu: 200m}}}
    rewrites: 1
  foreign-key-in-resources:
    why: "Not ours to move, but never silent."
    warns: true
  bad-quantity:
    why: "MiB is no unit; no guess."
    warns: true
  eck-beat:
    why: "ECK merges by container name, not position."
    at: 0.spec.daemonSet.podTemplate
    patch: {spec: {resources: null, containers: {1: {resources: *wanted}}}}
    rewrites: 3
  eck-container-name:
    why: "The main container is added to hold the block."
    at: 0.spec.nodeSets.0.podTemplate
    patch: {spec: {resources: null, containers: [{name: elasticsearch, resources: {limits: {memory: 4Gi}}}]}}
    rewrites: 2
  merge-request-over-limit:
    why: "Merging would put the request above the limit."
    warns: true
  template-level:
    why: "The block sits on the template."
    patch: {resources: null, spec: {containers: {0: {resources: *wanted}}}}
    rewrites: 3
  resource-typo:
    why: "resource for resources."
    at: 0.spec.template.spec.containers.0
    patch: {resource: null, resources: *wanted}
    rewrites: 3
  under-security-context:
    why: "The block slid into securityContext."
    at: 0.spec.template.spec.containers.0
    patch: {securityContext: {resources: null}, resources: *wanted}
    rewrites: 3
  pod-budget-on-1-34:
    why: "A valid pod budget where the cluster is known to honour it."
    args: [--kube-version, "1.34"]
    warns: false
  default-container:
    why: "The owner named the main container."
    patch: {spec: {resources: null, containers: {1: {resources: *wanted}}}}
    rewrites: 3
  split-evenly:
    why: "The total is kept."
    config: {resources: {severalContainers: split}}
    patch: {spec: {resources: null, containers: {0: &half {resources: {requests: {cpu: 100m}, limits: {memory: 128Mi}}}, 1: *half}}}
    rewrites: 3
  prometheus-look-alike:
    why: "Here resources beside containers is right."
    warns: false
  one-annotation-drops-rest:
    why: "One annotation discards the mesh defaults, so the rest are filled."
    patch: {metadata: {annotations: {<<: *stamps, sidecar.istio.io/proxyCPU: 300m}}}
  own-request-over-default-limit:
    why: "Defaults give way to the owner's values."
    patch: {metadata: {annotations: {<<: *evictable, sidecar.istio.io/proxyMemory: 32Mi}}}
    warns: true
  no-cpu-limit-wanted:
    why: "null in the config means no limit."
    config: {sidecars: {istio-proxy: {resources: {limits: {cpu: null}}}}}
    patch: {metadata: {annotations: *evictable}}
  istio-proxy-auto:
    why: "The proxy is never the main container."
    patch: {<<: *meshed, spec: {resources: null, containers: {1: {resources: *wanted}}}}
    rewrites: 3
  inject-on-wrong-metadata:
    why: "Istio never reads that opt-out; the Namespace comes later in the stream."
    patch: *meshed
    warns: true
  queue-proxy-quota:
    why: "The Knative Service is sized, the core Service is not."
    patch: {metadata: {annotations: *queue}}
  queue-proxy-percentage:
    why: "Explicit values would override the owner's percentage."
  knative-named-revision:
    why: "Knative refuses a changed template under the same name."
    warns: true
  namespace-from-flag:
    why: "Helm leaves the namespace out."
    args: [--namespace, mesh]
    patch: *meshed
  namespace-unknown:
    why: "Doing nothing must not be silent here."
    warns: true
  inject-annotation-as-intent:
    why: "Nothing is known of the namespace, so the intent counts."
    patch: *meshed
  inject-annotation-cannot-opt-in:
    why: "The Namespace is known and not labelled."
    warns: true
  declared-queue-proxy:
    why: "A proxy written out in full is filled in place."
    at: 0.spec.template.spec.containers.1
    patch: {resources: {requests: {memory: 50Mi}, limits: {cpu: 500m, memory: 200Mi}}}
  override-by-name:
    why: "An override lays over the defaults, key by key."
    config: {overrides: [{match: {name: "ap*"}, sidecars: {istio-proxy: {resources: {requests: {cpu: 250m}}}}}]}
    patch: {metadata: {annotations: {<<: *stamps, sidecar.istio.io/proxyCPU: 250m}}}
  owner-opts-out:
    why: "The owner skips one rule."
    patch: {metadata: {annotations: *sized}}
  ztunnel:
    why: "A proxy that is the only container is no sidecar."
  own-emptydir:
    why: "The app's data keeps protecting the pod."
    patch: *meshed
  own-volume-list:
    why: "The owner's list is extended."
    patch: {metadata: {annotations: {<<: *sized, cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: "tmp,istio-data,workload-socket,credential-socket,workload-certs"}}}
    rewrites: 1
  job-must-not-evict:
    why: "The Job is sized, not made evictable; its dead annotation is reported."
    patch: {metadata: {annotations: *sized}}
    warns: true
  cronjob-no-volumes:
    why: "Nothing to do."
  pod-mode:
    why: "For old autoscalers, where only the sidecar has local volumes."
    config: {eviction: {mode: pod}}
    patch: {metadata: {annotations: {<<: *sized, cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}}}
  disposable-volume:
    why: "Outside the mesh, a volume declared disposable."
    config: {eviction: {volumes: ["cache-*"]}}
    patch: {metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: cache-http}}}
  vpa-excludes-sidecar:
    why: "\"Off\" must be a string."
    config: {autoscalers: {vpa: exclude-sidecars}}
    at: "0"
    patch: {spec: {resourcePolicy: {containerPolicies: [{containerName: istio-proxy, mode: "Off"}]}}}
  config-deployment:
    why: "Knative's own defaults are filled; the legacy key is the owner's."
    at: 0.data
    patch: {queue-sidecar-memory-request: 50Mi, queue-sidecar-cpu-limit: 500m, queue-sidecar-memory-limit: 200Mi}
  custom-kind:
    why: "A kind named in the config."
    config: {workloads: [{group: example.com, kind: Worker, podTemplates: ["spec.pools[].template"]}]}
    at: 0.spec.pools.0.template
    patch: *moved
    rewrites: 3
