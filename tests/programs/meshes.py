"""What installing a revision of Istio puts in a cluster, as far as injection depends on it."""

import json
from dataclasses import dataclass, field

from support import INJECT, dump, k8s, sizes, workload

REVISION = "istio.io/rev"
SWITCH = "istio-injection"
SHIPPED = sizes("100m", "128Mi", "2000m", "1024Mi")


@dataclass
class Revision:
    name: str = "default"
    namespace: str = "istio-system"
    version: str = "1.28.2"
    resources: dict = field(default_factory=lambda: SHIPPED)
    native: bool = False
    cni: bool = False
    policy: str = "enabled"
    never: tuple = ()
    always: tuple = ()
    injected_annotations: dict | None = None
    tags: tuple = ()
    by_default: bool = False

    def named(self, stem):
        return stem if self.name == "default" else f"{stem}-{self.name}"

    def objects(self, client_config=None):
        return [*self.webhooks(client_config), *self.config_maps(), self.istiod()]

    def webhooks(self, client_config=None):
        """Its own configuration, and one for each of its tags."""
        service = {"name": self.named("istiod"), "namespace": self.namespace, "path": "/inject"}
        common = {
            "clientConfig": client_config or {"service": service},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "rules": [
                {
                    "operations": ["CREATE"],
                    "apiGroups": [""],
                    "apiVersions": ["v1"],
                    "resources": ["pods"],
                }
            ],
        }
        for tag in (None, *self.tags):
            name = f"istio-revision-tag-{tag}" if tag else self.named("istio-sidecar-injector")
            labels = {REVISION: self.name} | ({"istio.io/tag": tag} if tag else {})
            entries = [
                {
                    "name": f"{prefix}.sidecar-injector.istio.io",
                    "namespaceSelector": {"matchExpressions": of_namespace},
                    "objectSelector": {"matchExpressions": of_pod},
                    **common,
                }
                for prefix, of_namespace, of_pod in _entries(tag or self.name, self.by_default)
            ]
            kind = "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"
            yield k8s(*kind, name, None, {"labels": labels}, webhooks=entries)

    def config_maps(self):
        config = {
            "policy": self.policy,
            "defaultTemplates": ["sidecar"],
            "neverInjectSelector": [{"matchLabels": labels} for labels in self.never],
            "alwaysInjectSelector": [{"matchLabels": labels} for labels in self.always],
            "injectedAnnotations": self.injected_annotations,
            "templates": {"sidecar": "{{ a Go template }}\n"},
        }
        values = {
            "global": {"hub": "registry.example/istio", "proxy": {"resources": self.resources}},
            "pilot": {"cni": {"enabled": self.cni}},
            "revision": "" if self.name == "default" else self.name,
            "sidecarInjectorWebhook": {"templates": {}},
        }
        mesh = {"defaultConfig": {"discoveryAddress": "istiod.example:15012"}}
        contents = {
            "istio-sidecar-injector": {"config": dump(config), "values": json.dumps(values)},
            "istio": {"mesh": dump(mesh), "meshNetworks": "networks: {}"},
        }
        for stem, data in contents.items():
            labels = {"labels": {REVISION: self.name}}
            yield k8s("v1", "ConfigMap", self.named(stem), self.namespace, labels, data=data)

    def istiod(self):
        labels = {"app": "istiod", REVISION: self.name, "app.kubernetes.io/version": self.version}
        discovery = {
            "name": "discovery",
            "image": f"registry.example/istio/pilot:{self.version}",
            "env": [{"name": "ENABLE_NATIVE_SIDECARS", "value": str(self.native).lower()}],
        }
        name = self.named("istiod")
        return deployment(name, self.namespace, {"labels": labels}, containers=[discovery])


def deployment(name, namespace, metadata=None, **pod):
    """One that the API server takes."""
    manifest = workload("Deployment", name, namespace, metadata, **pod)
    manifest["spec"]["selector"] = {"matchLabels": {"app": "app"}}
    return manifest


def _entries(answers_to, by_default):
    def term(key, operator, *values):
        return {"key": key, "operator": operator} | ({"values": list(values)} if values else {})

    no_switch, no_revision = term(SWITCH, "DoesNotExist"), term(REVISION, "DoesNotExist")
    ours, not_opted_out = term(REVISION, "In", answers_to), term(INJECT, "NotIn", "false")
    yield "rev.namespace", [ours, no_switch], [not_opted_out]
    yield "rev.object", [no_revision, no_switch], [not_opted_out, ours]
    if answers_to == "default":
        yield "namespace", [term(SWITCH, "In", "enabled")], [not_opted_out]
        yield "object", [no_switch, no_revision], [term(INJECT, "In", "true"), no_revision]
    if answers_to == "default" and by_default:
        not_system = term("kubernetes.io/metadata.name", "NotIn", "kube-system", "kube-public")
        unlabelled = [term(INJECT, "DoesNotExist"), no_revision]
        yield "auto", [no_switch, no_revision, not_system], unlabelled
