"""Why the API server would refuse a pod: its own validation, LimitRanges and ResourceQuotas.

Source: Kubernetes 1.34, pkg/apis/core/validation, plugin/pkg/admission/limitranger and
pkg/quota/v1/evaluator/core.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from postrender.kube.cluster import Cluster
from postrender.kube.kinds.surroundings import LIMIT_RANGE, RESOURCE_QUOTA
from postrender.kube.objects import Object
from postrender.kube.pods import Pod
from postrender.kube.quantity import from_milli
from postrender.kube.requirements import (
    SECTIONS,
    Size,
    Sizes,
    conflicts,
    request_and_limit,
    size_at,
    slot_name,
)
from postrender.kube.scheduling import (
    COMPUTE,
    FinalContainer,
    defaulted_budget,
    demand,
    pod_budget,
    qos_class,
)
from postrender.yamltext import Place


class Refusal(Struct, frozen=True):
    code: str
    reason: str
    topic: tuple[str, str] | None = None


def is_constrained(pod: Pod, cluster: Cluster) -> bool:
    """Whether one container's size can get the pod refused for a reason outside that container."""
    return bool(cluster.within(pod.owner.namespace, LIMIT_RANGE) or pod_budget(pod, cluster))


def refusals(pod: Pod, containers: Sequence[FinalContainer], cluster: Cluster) -> Iterator[Refusal]:
    """All but the quotas: filling in sizes can only help with those."""
    budget = pod_budget(pod, cluster)
    for container in containers:
        for conflict in conflicts(container.effective):
            ranged = not any(conflicts(container.sizes))
            cause = ", which a LimitRange gives it" if ranged else ""
            code = "limit-range" if ranged else "request-above-limit"
            yield Refusal(
                code,
                f"in container {container.name}, {conflict}{cause}",
                (container.name, conflict.resource),
            )
    for reason in budget_faults(budget, containers):
        yield Refusal("over-pod-budget", reason)
    for limit_range, item in _range_items(pod, cluster):
        for reason in _range_faults(item, containers, budget):
            yield Refusal("limit-range", f"{reason} of LimitRange {limit_range.name}")


def quota_refusals(
    pod: Pod, containers: Sequence[FinalContainer], cluster: Cluster
) -> Iterator[Refusal]:
    for quota in cluster.within(pod.owner.namespace, RESOURCE_QUOTA):
        if not pod_budget(pod, cluster) and _in_scope(quota, pod, containers):
            yield from _quota_faults(quota, containers)


def budget_faults(budget: Sizes, containers: Sequence[FinalContainer]) -> Iterator[str]:
    for conflict in conflicts(budget):
        yield f"in the pod-level budget, {conflict}"
    for slot, size in defaulted_budget(budget, containers).items():
        section, resource = slot
        total = demand(containers, ("requests", resource))
        if resource not in COMPUTE and not resource.startswith("hugepages-"):
            yield f"a pod-level budget can't hold {resource}"
        elif total > size.milli:
            implied = (
                "" if slot in budget else ", which is filled in before injection and LimitRanges"
            )
            yield (
                f"the containers request {from_milli(total)} of {resource}, "
                f"more than the pod-level {slot_name(slot)} {size}{implied}"
            )
        elif section == "limits":
            for container in containers:
                if not container.init and container.milli(slot) > size.milli:
                    yield f"the {resource} limit of {container.name} is above the pod-level {size}"


def range_defaults(pod: Pod, cluster: Cluster) -> Sizes:
    """What the LimitRanges give a container that sets nothing."""
    sizes: Sizes = {}
    for _, item in _range_items(pod, cluster):
        if (item / "type").value == "Container":
            limits = _bounds(item, "max") | _bounds(item, "default")
            requests = _bounds(item, "min") | limits | _bounds(item, "defaultRequest")
            for section, found in zip(SECTIONS, (requests, limits), strict=True):
                sizes = {(section, resource): size for resource, size in found.items()} | sizes
    return sizes


def _range_items(pod: Pod, cluster: Cluster) -> Iterator[tuple[Object, Place]]:
    for limit_range in cluster.within(pod.owner.namespace, LIMIT_RANGE):
        for item in limit_range.place.at("spec", "limits").items:
            yield limit_range, item


def _bounds(item: Place, field: str) -> dict[str, Size]:
    found = {name: size_at(item.at(field, name), "LimitRange") for name in (item / field).mapping}
    return {name: size for name, size in found.items() if size}


def _range_faults(
    item: Place, containers: Sequence[FinalContainer], budget: Sizes
) -> Iterator[str]:
    subjects: dict[str, Sizes] = {}
    if (item / "type").value == "Container":
        subjects = {f"container {container.name}": container.effective for container in containers}
    elif (item / "type").value == "Pod":
        slots = {slot for container in containers for slot in container.effective}
        totals = {slot: Size(from_milli(demand(containers, slot)), "containers") for slot in slots}
        subjects = {"the pod": totals | defaulted_budget(budget, containers)}
    for subject, sizes in subjects.items():
        for resource, least in _bounds(item, "min").items():
            request, limit = request_and_limit(sizes, resource)
            if request is None or request.milli < least.milli:
                yield f"{subject} requests {request or 'no'} {resource}, under the minimum {least}"
            elif limit and limit.milli < least.milli:
                yield f"{subject} has {_a_limit(limit, resource)}, under the minimum {least}"
        for resource, most in _bounds(item, "max").items():
            request, limit = request_and_limit(sizes, resource)
            if limit is None or limit.milli > most.milli:
                yield f"{subject} has {_a_limit(limit, resource)}, over the maximum {most}"
            elif request and request.milli > most.milli:
                yield f"{subject} requests {request} {resource}, over the maximum {most}"
        for resource, ratio in _bounds(item, "maxLimitRequestRatio").items():
            request, limit = request_and_limit(sizes, resource)
            if not request or not limit or limit.milli * 1000 > request.milli * ratio.milli:
                yield (
                    f"{subject} has {_a_limit(limit, resource)} for a request of {request or 0}, "
                    f"over the ratio {ratio}"
                )


def _a_limit(limit: Size | None, resource: str) -> str:
    return f"a {resource} limit of {limit}" if limit else f"no {resource} limit"


def _in_scope(quota: Object, pod: Pod, containers: Sequence[FinalContainer]) -> bool:
    best_effort = qos_class(containers, {}) == "BestEffort"
    deadline = (pod.spec / "activeDeadlineSeconds").value is not None
    priority = (pod.spec / "priorityClassName").text
    holds = {
        "BestEffort": best_effort,
        "NotBestEffort": not best_effort,
        "Terminating": deadline,
        "NotTerminating": not deadline,
        "PriorityClass": bool(priority),
    }

    def selects(term: Place) -> bool:
        listed = priority in [value.text for value in (term / "values").items]
        exists = holds.get((term / "scopeName").text or "", False)
        verdicts = {"In": listed, "NotIn": not listed, "DoesNotExist": not exists}
        return verdicts.get((term / "operator").text or "", exists)

    spec = quota.place / "spec"
    scopes = (holds.get(scope.text or "", False) for scope in (spec / "scopes").items)
    return all(scopes) and all(map(selects, spec.at("scopeSelector", "matchExpressions").items))


def _quota_faults(quota: Object, containers: Sequence[FinalContainer]) -> Iterator[Refusal]:
    keys = [key.rpartition(".") for key in quota.place.at("spec", "hard").mapping]
    required = dict.fromkeys(
        (section or "requests", resource)
        for section, _, resource in keys
        if resource in COMPUTE and section in ("", *SECTIONS)
    )
    for container in containers:
        if missing := [slot_name(slot) for slot in required if slot not in container.effective]:
            lacks = f"container {container.name} has no {' and no '.join(missing)}"
            yield Refusal("resource-quota", f"{lacks}, which ResourceQuota {quota.name} requires")
