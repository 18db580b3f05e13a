# elastic/cloud-on-k8s 7b93383, config/crds/v1/all-crds.yaml and the names in pkg/apis
apiVersion: beat.k8s.elastic.co/v1beta1
kind: Beat
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  type: filebeat
  daemonSet:
    podTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: helper, image: example/decoy}
          - {name: filebeat, image: example/main}
---
apiVersion: beat.k8s.elastic.co/v1beta1
kind: Beat
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  type: heartbeat
  deployment:
    podTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: helper, image: example/decoy}
          - {name: heartbeat, image: example/main}
---
apiVersion: agent.k8s.elastic.co/v1alpha1
kind: Agent
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  daemonSet:
    podTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: helper, image: example/decoy}
          - {name: agent, image: example/main}
---
apiVersion: agent.k8s.elastic.co/v1alpha1
kind: Agent
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  deployment:
    podTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: helper, image: example/decoy}
          - {name: agent, image: example/main}
---
apiVersion: agent.k8s.elastic.co/v1alpha1
kind: Agent
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  statefulSet:
    podTemplate:
      metadata:
        annotations: {example.com/reaches: the-pod}
      spec:
        containers:
          - {name: helper, image: example/decoy}
          - {name: agent, image: example/main}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  nodeSets:
    - name: default
      count: 3
      podTemplate:
        metadata:
          annotations: {example.com/reaches: the-pod}
        spec:
          containers:
            - {name: helper, image: example/decoy}
            - {name: elasticsearch, image: example/main}
---
apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  count: 1
  podTemplate:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: kibana, image: example/main}
---
apiVersion: apm.k8s.elastic.co/v1
kind: ApmServer
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  count: 1
  podTemplate:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: apm-server, image: example/main}
---
apiVersion: enterprisesearch.k8s.elastic.co/v1
kind: EnterpriseSearch
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  count: 1
  podTemplate:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: enterprise-search, image: example/main}
---
apiVersion: maps.k8s.elastic.co/v1alpha1
kind: ElasticMapsServer
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  count: 1
  podTemplate:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: maps, image: example/main}
---
apiVersion: logstash.k8s.elastic.co/v1alpha1
kind: Logstash
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  count: 1
  podTemplate:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: logstash, image: example/main}
---
apiVersion: packageregistry.k8s.elastic.co/v1alpha1
kind: PackageRegistry
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  count: 1
  podTemplate:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: package-registry, image: example/main}
---
apiVersion: autoops.k8s.elastic.co/v1alpha1
kind: AutoOpsAgentPolicy
metadata: {name: app, namespace: shop}
spec:
  version: 9.1.0
  podTemplate:
    metadata:
      annotations: {example.com/reaches: the-pod}
    spec:
      containers:
        - {name: helper, image: example/decoy}
        - {name: autoops-agent, image: example/main}
