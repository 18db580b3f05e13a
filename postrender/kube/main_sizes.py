"""The sizes of a pod's main container, once its operator has filled in its own."""

from postrender.kube.cluster import Cluster
from postrender.kube.pods import Container, Pod
from postrender.kube.requirements import Sizes


def main_sizes(pod: Pod, main: Container | None, cluster: Cluster) -> Sizes:
    if pod.template.main_sizes:
        return pod.template.main_sizes(pod, main, cluster)
    own = main.sizes if main else {}
    return (pod.shorthand_sizes or pod.template.defaults) | own
