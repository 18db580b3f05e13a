# What the filter must make of each input in this folder. ../../judge.py explains the keys.
config:
  sidecars:
    istio-proxy:
      namespaces: [mesh]
      resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 1000m, memory: 512Mi}}

shapes:
  - &sized
    sidecar.istio.io/proxyCPU: 50m
    sidecar.istio.io/proxyMemory: 64Mi
    sidecar.istio.io/proxyCPULimit: 1000m
    sidecar.istio.io/proxyMemoryLimit: 512Mi
  - &evictable
    cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: istio-data,workload-socket,credential-socket,workload-certs
  - &stamps {<<: [*sized, *evictable]}
  - &meshed {metadata: {annotations: *stamps}}
  - &unsized {metadata: {annotations: *evictable}}

cases:
  quota-key:
    why: "The quota requires a cpu limit, and a null in the config would take the proxy's away."
    config: {sidecars: {istio-proxy: {resources: {limits: {cpu: null}}}}}
    patch: *unsized
    warns: true
  quota-amount:
    why: "Once moved, the request of one pod is more than the whole quota."
    args: [--kube-version, "1.33"]
    warns: true
  assumed-refusal:
    why: "That Istio's shipped limit breaks the LimitRange is no licence to move in a limit that breaks it too."
    patch: *meshed
    warns: true
  second-run:
    why: "The block fits once the proxy is sized, so the first run does both."
    args: [--kube-version, "1.33"]
    patch:
      <<: *meshed
      spec: {resources: null, containers: {0: {resources: {limits: {cpu: "1"}}}}}
    rewrites: 2
    warns: false
  native-unknown:
    why: "A native proxy adds to the init container's limit, and the config doesn't rule one out."
    config: {sidecars: {istio-proxy: {resources: {limits: {memory: 2Gi}}}}}
    patch: *unsized
    warns: true
  range-fills-placeholder:
    why: "The LimitRange gives the image: auto entry a request before injection, and that is above the default limit."
    patch: *unsized
    warns: true
  range-without-namespace:
    why: "A LimitRange that names no namespace may land in the workload's."
    args: [--kube-version, "1.33"]
    warns: true
  resource-name:
    why: "A name with two slashes is ignored where it stands, and refused in a container's resources."
    warns: true
  tiny-memory:
    why: "512m of memory is half a byte. It does no harm where it stands, so it stays."
    args: [--kube-version, "1.33"]
    warns: true
  empty-match:
    why: "A condition whose list is commented out must not turn the override on for every pod."
    config: {overrides: [{match: {namespace: null}, eviction: {mode: always}}]}
    warns: true
  dead-namespace:
    why: "No namespace can have a comma in its name, so this entry can never match."
    config: {sidecars: {istio-proxy: {namespaces: ["mesh,shop"]}}}
    warns: true
  lone-key:
    why: "A ? key with no value is a null, and doesn't stop an edit of its container."
    patch: {spec: {containers: {0: {limits: null, resources: {limits: {memory: 256Mi}}}}}}
    rewrites: 1
  utf16:
    why: "Windows PowerShell 5 saves a redirected stream as UTF-16 with a BOM, and kubectl reads it."
    patch: *meshed
    rewrites: 99
