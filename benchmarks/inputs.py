"""Generated streams and configs for the benchmark."""

import json
import re
import textwrap

CONFIG = """\
sidecars:
  istio-proxy:
    namespaces: ["*"]
    resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 1000m, memory: 512Mi}}
  queue-proxy:
    resources: {requests: {cpu: 25m, memory: 50Mi}, limits: {cpu: 500m, memory: 200Mi}}
"""

_DEPLOYMENT = """\
# Source: shop/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-{number}
  namespace: demo
  labels:
    app.kubernetes.io/name: app-{number}
    app.kubernetes.io/managed-by: Helm
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: app-{number}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: app-{number}
    spec:
      containers:
        - name: app
          image: registry.example/app:{number}
          env:
{env}
          volumeMounts:
            - {{name: tmp, mountPath: /tmp}}
      resources:
        requests: {{cpu: 100m, memory: 128Mi}}
      volumes:
        - name: tmp
          emptyDir: {{}}
"""
_FIELD = """\
                  field{number}:
                    description: |-
                      Selects a key of an object in the namespace of the pod. The key must exist,
                      unless it is marked as optional, and then an empty value is used instead.
                    properties:
                      key:
                        type: string
                    required:
                    - key
                    type: object
"""
_ENV = "\n".join(
    f'            - name: SETTING_{n}\n              value: "a value {n}"' for n in range(56)
)


def _stream(documents):
    return "".join(f"---\n{document}" for document in documents)


def _deployment(number):
    return _DEPLOYMENT.format(number=number, env=_ENV)


def _config_map(number):
    head = f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c{number}\n"
    return head + "data:\n  conf: |\n" + "".join(f"    option_{n} = {n}\n" for n in range(60))


def _crd(number):
    """About 400 kB, most of it descriptions, as in real ones."""
    head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
    fields = "".join(_FIELD.format(number=n) for n in range(900))
    return f"{head}metadata:\n  name: crd{number}\nspec:\n  properties:\n{fields}"


def chart():
    return _stream([*map(_deployment, range(2)), *map(_config_map, range(11))])


def chart_with_crds():
    return _stream([*map(_crd, range(12)), *map(_deployment, range(6))])


def workloads(count):
    return _stream(map(_deployment, range(count)))


def usual():
    return {
        "One chart": chart(),
        "A chart with CRDs": chart_with_crds(),
        "1,000 Deployments": workloads(1000),
    }


def repeated_workloads(texts, count):
    """The Deployments and StatefulSets of real streams, over and over."""
    documents = (document for text in texts for document in re.split(r"(?m)^---.*\n", text))
    kind = re.compile(r"(?m)^kind: (Deployment|StatefulSet)$")
    found = [document.rstrip() + "\n" for document in documents if kind.search(document)]
    return _stream(found[number % len(found)] for number in range(count))


def resource_list(count):
    items = (textwrap.indent(_deployment(number), "  ") for number in range(count))
    body = "".join("- " + item.split("\n", 1)[1][2:] for item in items)
    return f"apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n{body}"


def overrides(count, glob="app-{}"):
    rules = (
        {"match": {"name": glob.format(number)}, "eviction": {"volumes": ["tmp", f"v{number}"]}}
        for number in range(count)
    )
    return CONFIG + "overrides:\n" + "".join(f"- {json.dumps(rule)}\n" for rule in rules)


def autoscaled(count):
    autoscalers = (
        "apiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\n"
        f"metadata: {{name: app-{number}, namespace: demo}}\n"
        f"spec:\n  targetRef: {{apiVersion: apps/v1, kind: Deployment, name: app-{number}}}\n"
        for number in range(count)
    )
    return _stream(autoscalers) + workloads(count)


def small_workloads(count, containers=1):
    """With little else in them, so that what grows faster than they do shows soon."""
    entry = "      - name: c{}\n        image: app\n        limits: {{memory: 64Mi}}\n"
    listed = "".join(map(entry.format, range(containers)))
    return _stream(
        "apiVersion: apps/v1\nkind: Deployment\n"
        f"metadata: {{name: app-{number}, namespace: demo}}\n"
        f"spec:\n  template:\n    metadata:\n      labels: {{tier: web, app: app-{number}}}\n"
        f"    spec:\n      containers:\n{listed}"
        for number in range(count)
    )


def disruption_budgets(count):
    return _stream(
        "apiVersion: policy/v1\nkind: PodDisruptionBudget\n"
        f"metadata: {{name: app-{number}, namespace: demo}}\n"
        f"spec:\n  maxUnavailable: 1\n"
        f"  selector: {{matchLabels: {{tier: web, app: app-{number}}}}}\n"
        for number in range(count)
    )


def limit_ranges(count):
    return _stream(
        f"apiVersion: v1\nkind: LimitRange\nmetadata: {{name: range-{number}, namespace: demo}}\n"
        f"spec: {{limits: [{{type: Container, max: {{cpu: {4 + number}}}}}]}}\n"
        for number in range(count)
    )


def listed_namespaces(count):
    names = ", ".join(f'"team-{number}-*"' for number in range(count))
    return CONFIG.replace('["*"]', f"[{names}, demo]")
