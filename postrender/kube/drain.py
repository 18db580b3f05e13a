"""Whether a pod keeps the cluster autoscaler from removing its node, under default flags.

Source: kubernetes/autoscaler 1.36, cluster-autoscaler/simulator/drainability/rules, in its order.
"""

from collections.abc import Iterable

from msgspec import Struct

from postrender.kube.cluster import Cluster
from postrender.kube.kinds.surroundings import DISRUPTION_BUDGET
from postrender.kube.objects import Object
from postrender.kube.pods import Pod
from postrender.kube.selectors import Selector
from postrender.kube.volumes import AUTOSCALER_PREFIX, EVICTABLE_VOLUMES, SAFE_TO_EVICT, Volume
from postrender.yamltext import Place


class Verdict(Struct, frozen=True):
    blocks: bool
    cause: str


def verdict(pod: Pod, volumes: Iterable[Volume], replicas: int, cluster: Cluster) -> Verdict:
    annotations = pod.annotations
    safe = annotations.get(SAFE_TO_EVICT)
    budgets = [
        b for b in cluster.within(pod.owner.namespace, DISRUPTION_BUDGET) if _selects(b, pod.labels)
    ]
    listed = annotations.get(EVICTABLE_VOLUMES, "").split(",")
    pinning = list(dict.fromkeys(v.name for v in volumes if v.pins and v.name not in listed))
    if pod.life == "daemon" or annotations.get(AUTOSCALER_PREFIX + "daemonset-pod") == "true":
        return Verdict(False, "it is a DaemonSet pod")
    if safe == "true":
        return Verdict(False, "safe-to-evict is true")
    if safe == "on-completion":
        return Verdict(True, "safe-to-evict is on-completion")
    if pod.life == "bare":
        return Verdict(True, "it has no controller")
    if pod.life == "managed" and pod.field("eviction.safe").value == "Always":
        return Verdict(False, "eviction.safe is Always")
    if controller := pod.template.controller:
        return Verdict(True, f"the autoscaler doesn't know its controller, {controller}")
    if pod.owner.namespace == "kube-system" and not budgets:
        return Verdict(True, "it is in kube-system with no PodDisruptionBudget (1 hour, from 1.33)")
    if safe == "false":
        return Verdict(True, "safe-to-evict is false")
    if pinning:
        return Verdict(True, f"local volume{'s' * (len(pinning) > 1)} {', '.join(pinning)}")
    for budget in budgets:
        if _allows_no_disruption(budget.place / "spec", replicas):
            return Verdict(True, f"PodDisruptionBudget {budget.name} allows no disruption")
    return Verdict(False, "nothing holds it")


def _selects(budget: Object, labels: dict[str, str]) -> bool:
    selector = budget.place.at("spec", "selector")
    return selector.value is not None and Selector.at(selector).selects(labels)


def _allows_no_disruption(spec: Place, replicas: int) -> bool:
    def pods(field: str) -> int | None:
        text = (spec / field).text or ""
        number = text.removesuffix("%")
        if not number.isdecimal() or len(number) > 10:
            return None
        return int(number) if number == text else -(-int(number) * replicas // 100)

    return replicas > 0 and (pods("maxUnavailable") == 0 or (pods("minAvailable") or 0) >= replicas)
