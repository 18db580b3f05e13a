"""Istio's webhooks, as the cluster has them. Source: Kubernetes 1.34, admission/plugin/webhook."""

from collections.abc import Mapping

from msgspec import Struct

from postrender.injectors.istio.names import DEFAULT_REVISION, REVISION, WEBHOOK_SUFFIX
from postrender.kube.cluster import Cluster
from postrender.kube.kinds.surroundings import WEBHOOK_CONFIGURATION
from postrender.kube.selectors import Selector


class Call(Struct, frozen=True):
    """A revision, and the namespace of its istiod where that is known."""

    revision: str
    namespace: str | None = None


class Webhook(Struct, frozen=True):
    call: Call
    namespaces: Selector
    pods: Selector


def webhooks(cluster: Cluster) -> list[Webhook] | None:
    """In the order that the API server calls them. None where they are not known."""
    found = []
    for configuration in cluster.everywhere(WEBHOOK_CONFIGURATION):
        revision = configuration.labels.get(REVISION) or DEFAULT_REVISION
        for entry in (configuration.place / "webhooks").items:
            if ((entry / "name").text or "").endswith(WEBHOOK_SUFFIX):
                call = Call(revision, entry.at("clientConfig", "service", "namespace").text)
                selectors = (
                    Selector.at(entry / key) for key in ("namespaceSelector", "objectSelector")
                )
                found.append(Webhook(call, *selectors))
    is_known = found or cluster.file.shows_all(WEBHOOK_CONFIGURATION)
    return found if is_known and cluster.file.is_given else None


def calls(
    hooks: list[Webhook], namespace_labels: Mapping[str, str], pod_labels: Mapping[str, str]
) -> tuple[Call, ...]:
    called = [
        hook.call
        for hook in hooks
        if hook.namespaces.selects(namespace_labels) and hook.pods.selects(pod_labels)
    ]
    return tuple(dict.fromkeys(called))
