"""An injector as it is installed: which pods reach its webhook, and its own defaults."""

from msgspec import Struct

from postrender.kube.objects import Object
from postrender.kube.pods import Pod
from postrender.kube.requirements import Sizes
from postrender.kube.selectors import Selector
from postrender.yamltext import Place

NAMESPACE_NAME = "kubernetes.io/metadata.name"  # the API server gives it to every Namespace


class Webhook(Struct, frozen=True):
    namespaces: Selector = Selector(())
    pods: Selector = Selector(())

    @classmethod
    def at(cls, entry: Place) -> "Webhook":
        return cls(Selector.at(entry / "namespaceSelector"), Selector.at(entry / "objectSelector"))

    def selects(self, pod: Pod, namespace_labels: dict[str, str]) -> bool:
        labels = namespace_labels | {NAMESPACE_NAME: pod.owner.namespace or ""}
        return self.namespaces.selects(labels) and self.pods.selects(pod.labels)


class ControlPlane(Struct, frozen=True):
    webhooks: tuple[Webhook, ...] = (Webhook(),)
    sizes: Sizes = {}
    native: bool | None = None

    @property
    def is_installed(self) -> bool:
        return bool(self.webhooks)

    def is_called_for(self, pod: Pod, namespace: Object | None) -> bool:
        labels = namespace.labels if namespace else {}
        return any(webhook.selects(pod, labels) for webhook in self.webhooks)
