"""Rule: move misplaced `resources` into the container that they were meant for."""

from msgspec.structs import replace

from postrender.kube.admission import budget_faults
from postrender.kube.main_sizes import main_sizes
from postrender.kube.pods import Container, Pod
from postrender.kube.requirements import MEMORY_LIMIT, Sizes, conflicts, inspect
from postrender.kube.scheduling import POD_BUDGETS_SINCE, as_written
from postrender.rules.context import Context
from postrender.rules.outcomes import Outcomes, Pass, Warn
from postrender.rules.resources import relocation, strays
from postrender.rules.resources.main_container import (
    DEFAULT_CONTAINER,
    app_containers,
    main_container,
)
from postrender.rules.resources.strays import Stray


def repair(pod: Pod, context: Context) -> Outcomes:
    before = _operator_sizes(pod, context)
    unsettled = set()
    for container in pod.containers:
        found = strays.in_container(container)
        yield from _move_in(pod, found, container)
        if found and strays.in_container(container):
            unsettled.add(container.place)

    if not pod.template.own_resources:
        outer = strays.around_pod(pod)
        if in_spec := strays.in_pod_spec(pod):
            if reason := _reason_to_stay(pod, context):
                yield Pass(f"the pod-level `resources` stays, as {reason}")
            else:
                outer = in_spec + outer
        targets = _targets(pod, context) if outer else []
        if outer and not targets:
            yield _no_main_container(pod, outer[-1])
        elif targets and unsettled.isdisjoint(target.place for target in targets):
            yield from _move_in(pod, outer, *targets)
    if before:
        yield from _operator_warnings(pod, before, _operator_sizes(pod, context))


def _targets(pod: Pod, context: Context) -> list[Container]:
    settings = context.settings.resources
    if main := main_container(pod, settings.container):
        return [main]
    candidates = [] if pod.template.overlay else app_containers(pod)
    return {"keep": [], "first": candidates[:1], "split": candidates}[settings.several_containers]


def _move_in(pod: Pod, found: list[Stray], *targets: Container) -> Outcomes:
    sizes, faults = relocation.gather(pod, found)
    shares = relocation.shares(sizes, len(targets)) if len(targets) > 1 else [sizes]
    if shares is None or (len(targets) > 1 and any((s.place / "claims").value for s in found)):
        yield _no_main_container(pod, found[-1], "can't be divided evenly")
        return
    divided = list(zip(targets, shares, strict=True))
    for container, share in divided:
        faults += relocation.obstacles(container, share, found)
    if faults:
        consequence = (
            f", so `{_name(pod, found[-1])}` is left where it has no effect" if found else ""
        )
        yield from (replace(fault, message=fault.message + consequence) for fault in faults)
    elif len(targets) > 1:
        names = ", ".join(container.name for container in targets)
        reason = f"divided `{_name(pod, found[-1])}` evenly among {names}"
        yield relocation.hand_out(found, divided, f"{reason}, as it sized nothing there")
    else:
        for stray in found:
            moved = f"moved `{_name(pod, stray)}` into the resources of container {targets[0].name}"
            yield relocation.move(stray, targets[0], f"{moved}, as it sized nothing there")


def _name(pod: Pod, stray: Stray) -> str:
    return pod.owner.path_to(stray.place)


def _reason_to_stay(pod: Pod, context: Context) -> str | None:
    mode, version = context.settings.resources.pod_level, context.cluster.version
    if mode != "auto":
        return "resources.podLevel is keep" if mode == "keep" else None
    if not pod.kind.built_in or version is None or version < POD_BUDGETS_SINCE:
        return None
    block = pod.spec / "resources"
    budget, faults = inspect(block)
    refused = "claims" in block.mapping or pod.spec.at("os", "name").value == "windows"
    if faults or refused or any(budget_faults(budget, as_written(pod))):
        return None
    return "it is a valid pod budget on this Kubernetes version"


def _no_main_container(
    pod: Pod, stray: Stray, problem: str = "has no clear main container"
) -> Warn:
    names = ", ".join(container.name for container in app_containers(pod)) or "none"
    message = f"`{_name(pod, stray)}` {problem} (containers: {names}), so it stays"
    remedy = (
        f"Name one with resources.container or {DEFAULT_CONTAINER}, "
        "or set resources.severalContainers to first or split"
    )
    if pod.kind.built_in and stray.place == pod.spec / "resources":
        remedy += "; if it is a pod budget, give --kube-version"
    return Warn("no-main-container", message, stray.place, remedy)


def _operator_sizes(pod: Pod, context: Context) -> Sizes:
    if not pod.template.defaults:
        return {}
    return main_sizes(pod, pod.operator_container, context.cluster)


def _operator_warnings(pod: Pod, before: Sizes, after: Sizes) -> Outcomes:
    main = pod.operator_container
    if main is None or before == after:
        return
    if (limit := before.get(MEMORY_LIMIT)) and MEMORY_LIMIT not in after:
        message = (
            f"with resources of its own, {main.name} loses the {limit.origin} memory limit, {limit}"
        )
        yield Warn("operator-default", message, main.place, "Add limits.memory")
    for conflict in conflicts(after):
        message = f"once the operator fills in its shipped defaults for {main.name}, {conflict}"
        yield Warn("operator-default", message, main.place)
