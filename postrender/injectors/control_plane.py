"""An injector as it is installed: which pods reach its webhook, and its own defaults."""

from msgspec import Struct

from postrender.kube.objects import Object
from postrender.kube.pods import Pod
from postrender.kube.requirements import Sizes
from postrender.kube.selectors import Selector

NAMESPACE_NAME = "kubernetes.io/metadata.name"


class Webhook(Struct, frozen=True):
    namespaces: Selector = Selector(())
    pods: Selector = Selector(())


class ControlPlane(Struct, frozen=True):
    webhooks: tuple[Webhook, ...] = (Webhook(),)
    sizes: Sizes = {}
    native: bool | None = None

    @property
    def is_installed(self) -> bool:
        return bool(self.webhooks)

    def is_called_for(self, pod: Pod, namespace: Object | None) -> bool:
        labels = (namespace.labels if namespace else {}) | {
            NAMESPACE_NAME: pod.owner.namespace or ""
        }
        return any(
            webhook.namespaces.selects(labels) and webhook.pods.selects(pod.labels)
            for webhook in self.webhooks
        )
