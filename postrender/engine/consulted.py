"""Which documents of a stream a pod can depend on, wherever they stand."""

from postrender.injectors.istio.names import WEBHOOK_SUFFIX
from postrender.kube.kinds import knative, surroundings
from postrender.kube.kinds.surroundings import CONFIG_MAP, GroupKind

_KINDS = {
    surroundings.NAMESPACE,
    surroundings.LIMIT_RANGE,
    surroundings.RESOURCE_QUOTA,
    surroundings.DISRUPTION_BUDGET,
    surroundings.KNATIVE_SERVING,
    *surroundings.AUTOSCALERS,
}
# Of these kinds most objects are of no interest, so the text must hold one of the words.
_WORDS = {CONFIG_MAP: knative.CONFIG_MAPS}
# The stream's own control planes count only as newer versions of a cluster file's.
_WORDS_BESIDE_A_FILE = {
    CONFIG_MAP: (*knative.CONFIG_MAPS, "istio", "inferenceservice-config", "linkerd-config"),
    surroundings.WEBHOOK_CONFIGURATION: (WEBHOOK_SUFFIX, "linkerd"),
    surroundings.DEPLOYMENT: ("istiod", "/cluster-autoscaler"),
}


def is_consulted(kind: GroupKind, text: str, *, has_cluster_file: bool) -> bool:
    words = _WORDS_BESIDE_A_FILE if has_cluster_file else _WORDS
    return kind in _KINDS or any(word in text for word in words.get(kind, ()))
