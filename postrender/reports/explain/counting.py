"""What can be counted only once an app's whole stream has been seen."""

from collections import Counter
from typing import TypeAlias

from msgspec.structs import replace

from postrender.kube.disruption import DisruptionBudget
from postrender.messages import Identity
from postrender.reports.explain.model import PodReport, State

_Key: TypeAlias = tuple[str, str | None, str]


def each_pod_once(reports: list[PodReport]) -> list[PodReport]:
    """Of a Deployment, its ReplicaSets and their Pods, count the Pods, or else the Deployment."""
    makers = {_key(report.owner): list(map(_key, report.makers)) for report in reports}
    has_live_pods: set[_Key] = set()
    waiting = [
        maker for report in reports if report.is_live for maker in makers[_key(report.owner)]
    ]
    while waiting:
        maker = waiting.pop()
        if maker not in has_live_pods:
            has_live_pods.add(maker)
            waiting += makers.get(maker, ())

    counted = []
    for report in reports:
        key = _key(report.owner)
        is_spoken_for = key in has_live_pods or any(maker in makers for maker in makers[key])
        if report.is_live or not is_spoken_for:
            counted.append(report)
    return counted


def _key(identity: Identity) -> _Key:
    return identity.kind, identity.namespace, identity.name


def with_budgets_counted(reports: list[PodReport]) -> list[PodReport]:
    pods_under: Counter[DisruptionBudget] = Counter()
    for report in reports:
        for budget in {*report.before.node.budgets, *report.after.node.budgets}:
            pods_under[budget] += report.replicas.count

    def counted(state: State) -> State:
        return replace(state, node=state.node.counted(pods_under)) if state.node.budgets else state

    return [replace(r, before=counted(r.before), after=counted(r.after)) for r in reports]
