"""How many pods a template stands for."""

from math import prod

from msgspec import Struct

from postrender.kube.autoscalers import autoscalers_of
from postrender.kube.cluster import Cluster
from postrender.kube.pods import Pod
from postrender.yamltext import Place


class Replicas(Struct, frozen=True):
    count: int
    assumption: str | None = None


def replicas_of(pod: Pod, cluster: Cluster) -> Replicas:
    if pod.life == "bare" or pod.is_live:
        return Replicas(0 if pod.has_ended else 1)
    if pod.life == "daemon":
        return Replicas(1, "a DaemonSet counts as one pod, as the number of nodes is not known")
    for autoscaler, kind in autoscalers_of(pod.owner, cluster):
        if kind.scales == "replicas":
            least = _whole(autoscaler.place.at("spec", "minReplicas"))
            return Replicas(least or 1, "an autoscaled workload counts at its minimum")
    if keys := pod.template.floor_annotations:
        floors = (*map(pod.annotation, keys), *map(pod.field, pod.template.count))
        least = max(_whole(floor) or 1 for floor in floors)
        return Replicas(least, "an autoscaled workload counts at its minimum, and at least as one")
    factors = [_whole(pod.field(path)) for path in pod.template.count]
    count = prod(1 if factor is None else factor for factor in factors)
    if pod.life == "job":
        return Replicas(count, "a job counts as if it were running")
    stated = any(factor is not None for factor in factors)
    return Replicas(count, None if stated else "a workload that states no replicas counts as one")


def _whole(place: Place) -> int | None:
    text = place.text or ""
    return int(text) if text.isdecimal() and len(text) < 10 else None
