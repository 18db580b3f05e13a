"""An empty pod-level `resources`. Source: kubernetes/kubernetes issue 135082, mended in 1.37."""

from postrender.kube.cluster import Cluster
from postrender.kube.pods import Pod
from postrender.kube.scheduling import POD_BUDGETS_SINCE

_MENDED_IN = (1, 37)


def voids_qos(pod: Pod, cluster: Cluster) -> bool:
    """Whether it makes the pod BestEffort, whatever the containers ask. A null doesn't."""
    block = (pod.spec / "resources").value
    if not isinstance(block, dict) or any(block.values()):
        return False
    is_affected = cluster.version is None or POD_BUDGETS_SINCE <= cluster.version < _MENDED_IN
    return is_affected and pod.template.passes_budget and not pod.template.own_resources
