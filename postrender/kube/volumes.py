"""The volumes that the cluster autoscaler counts as local storage, and its annotations.

Source: kubernetes/autoscaler 1.36, cluster-autoscaler/utils/drain/drain.go.
"""

from msgspec import Struct

from postrender.kube.pods import Pod
from postrender.yamltext import as_text

AUTOSCALER_PREFIX = "cluster-autoscaler.kubernetes.io/"
SAFE_TO_EVICT = AUTOSCALER_PREFIX + "safe-to-evict"
EVICTABLE_VOLUMES = AUTOSCALER_PREFIX + "safe-to-evict-local-volumes"
DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"


class Volume(Struct, frozen=True):
    """A local volume. One in memory has not pinned its node since autoscaler 1.27."""

    name: str
    pins: bool = True
    host_path: bool = False


def local_volume(name: str, source: object) -> Volume | None:
    if not isinstance(source, dict):
        return None
    sources = {key: value for key, value in source.items() if value is not None and key != "name"}
    sources.pop("resources", None)  # misplaced, and dropped by the API server
    if "hostPath" in sources:
        return Volume(name, host_path=True)
    if sources and "emptyDir" not in sources:  # no source at all is an emptyDir too
        return None
    empty_dir = sources.get("emptyDir")
    return Volume(name, not (isinstance(empty_dir, dict) and empty_dir.get("medium") == "Memory"))


def own_volumes(pod: Pod) -> list[Volume]:
    """The local volumes of the manifest, then those that the pod's operator adds."""
    entries = (entry.mapping for entry in (pod.spec / "volumes").items)
    written = {as_text(entry.get("name")): entry for entry in entries}
    volumes = [local_volume(name, source) for name, source in written.items() if name]
    added = [name.replace("{name}", pod.owner.name) for name in pod.template.volumes]
    storage = pod.field(pod.template.storage).mapping if pod.template.storage else {}
    if storage and storage.get("emptyDir") is None:
        added = []
    return [*filter(None, volumes), *(Volume(name) for name in added if name not in written)]
