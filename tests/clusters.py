"""Objects for cluster files, in the shapes that Kubernetes and Istio's chart give them."""

import json

from postrender.kube.capture_header import digest

from support import container, dump, k8s, namespace

ENABLED = {"istio-injection": "enabled"}
SMALL = {"requests": {"cpu": "10m", "memory": "40Mi"}, "limits": {"cpu": None, "memory": "256Mi"}}


def term(key, operator, *values):
    return {"key": key, "operator": operator} | ({"values": list(values)} if values else {})


def webhook(revision="default", name="istio-sidecar-injector", namespaces=None, pods=()):
    entry = {
        "name": "namespace.sidecar-injector.istio.io",
        "clientConfig": {"service": {"name": "istiod", "namespace": "mesh-system"}},
        "namespaceSelector": {
            "matchExpressions": namespaces or [term("istio-injection", "In", "enabled")]
        },
        "objectSelector": {"matchExpressions": list(pods)},
    }
    labels = {"labels": {"istio.io/rev": revision}}
    api_version = "admissionregistration.k8s.io/v1"
    return k8s(api_version, "MutatingWebhookConfiguration", name, None, labels, webhooks=[entry])


def injector(suffix="", resources=SMALL, values=None, **config):
    data = {
        "config": dump({"policy": "enabled"} | config),
        "values": json.dumps({"global": {"proxy": {"resources": resources}}} | (values or {})),
    }
    return k8s("v1", "ConfigMap", f"istio-sidecar-injector{suffix}", "mesh-system", data=data)


def deployment(name, place, **fields):
    pod = {"spec": {"containers": [container("discovery") | fields]}}
    return k8s("apps/v1", "Deployment", name, place, spec={"template": pod})


def istiod(tag="1.28.1", native=None):
    env = [{"name": "ENABLE_NATIVE_SIDECARS", "value": native}] if native else []
    return deployment("istiod", "mesh-system", image=f"registry.example:5000/pilot:{tag}", env=env)


def node(kubelet):
    return k8s(
        "v1",
        "Node",
        kubelet.replace(".", "-"),
        None,
        status={"nodeInfo": {"kubeletVersion": kubelet}},
    )


def cluster_autoscaler(tag="v1.35.0", *flags):
    image = f"registry.example/autoscaling/cluster-autoscaler:{tag}"
    return deployment(
        "scaler", "kube-system", image=image, command=["./cluster-autoscaler", *flags]
    )


def mesh(*others, **config):
    return [namespace("shop", ENABLED), webhook(), injector(**config), *others]


def limit_range(name="range", place="shop", scope="Container", **bounds):
    return k8s("v1", "LimitRange", name, place, spec={"limits": [{"type": scope} | bounds]})


def quota(hard, used=None, name="quota", place="shop", **spec):
    status = {"status": {"hard": hard, "used": used}} if used else {}
    return k8s("v1", "ResourceQuota", name, place, spec={"hard": hard} | spec, **status)


def capture(*objects, captured=(), version="v1.34.3"):
    """A header, and then the objects."""
    header = {"apiVersion": "postrender/v1", "kind": "Capture", "serverVersion": version}
    header |= {"captured": list(captured), "unread": [], "objects": len(objects)}
    return [header | {"lastObject": digest(objects[-1] if objects else None)}, *objects]
