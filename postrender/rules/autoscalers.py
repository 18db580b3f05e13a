"""Rule: keep autoscalers working beside containers that their owners never declared.

Source: kubernetes/autoscaler (VPA 1.8) pkg/utils/vpa/api.go, and Kubernetes 1.34
pkg/controller/podautoscaler/replica_calculator.go.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from postrender.kube.objects import Object
from postrender.kube.pods import Pod
from postrender.kube.scheduling import defaulted_budget, pod_budget
from postrender.rules import tortoise
from postrender.rules.context import Context
from postrender.rules.opt_out import opted_out
from postrender.rules.outcomes import Edit, Outcomes, Pass, Set, Warn


def reconcile(pod: Pod, context: Context) -> Outcomes:
    for autoscaler in context.cluster.autoscalers_of(pod.owner):
        settings = context.settings_with(autoscaler)
        skipped, warnings = opted_out(autoscaler.metadata)
        yield from (replace(warning, about=autoscaler) for warning in warnings)
        if settings.skips("autoscalers") or "autoscalers" in skipped:
            yield Pass(f"{autoscaler} is skipped")
        elif autoscaler.kind == "HorizontalPodAutoscaler":
            yield from _horizontal(autoscaler, pod, context)
        elif autoscaler.kind == "Tortoise":
            yield from tortoise.reconcile(autoscaler, pod, context, settings.autoscalers.tortoise)
        else:
            yield from _vertical(autoscaler, context, settings.autoscalers.vpa)


def _vertical(vpa: Object, context: Context, mode: str) -> Outcomes:
    policies = vpa.place.at("spec", "resourcePolicy", "containerPolicies")
    modes = {(entry / "containerName").text: (entry / "mode").value for entry in policies.items}
    updates = vpa.place.at("spec", "updatePolicy", "updateMode").value != "Off"
    for injector, injection in context.forecast.injections:
        # An entry for the name replaces the one for `*`.
        is_off = modes.get(injector.name, modes.get("*")) == "Off"
        if is_off or injector.name not in injection.sidecars:
            continue
        if mode == "exclude-sidecars":
            if injector.name not in modes:
                entry = {"containerName": injector.name, "mode": "Off"}
                reason = f"turned autoscaling off for {injector.name}; {injection.reason}"
                yield Edit(reason, policies, [Set(policies.next_item, entry)], vpa)
        elif updates and not injection.native and context.settings.sidecar(injector).sizes:
            unless = ", unless it is a native sidecar" if injection.native is None else ""
            message = f"it will resize {injector.name}, which the config sizes{unless}"
            remedy = "Set autoscalers.vpa to exclude-sidecars"
            yield Warn("vpa-resizes-sidecar", message, remedy, policies, vpa)


def _horizontal(hpa: Object, pod: Pod, context: Context) -> Outcomes:
    running = [container for container in context.forecast.containers() if container.long_running]
    budget = defaulted_budget(pod_budget(pod, context.cluster), running)
    for resource, name in _utilisation_targets(hpa):
        slot = ("requests", resource)
        counted = [container for container in running if name in (None, container.name)]
        lacking = [container.name for container in counted if slot not in container.effective]
        if (name and not counted) or (lacking and (name or slot not in budget)):
            message = (
                f"it can't compute {resource} utilisation, as there is no {resource} request "
                f"for {', '.join(lacking) or name} in {pod.owner.kind} {pod.owner.name}"
            )
            remedy = "Add the request; for an injected sidecar, in the config"
            yield Warn("hpa-missing-request", message, remedy, hpa.place / "spec", hpa)


def _utilisation_targets(hpa: Object) -> Iterator[tuple[str, str | None]]:
    """Each resource whose use is divided by a request, and the container if one is named."""
    metrics = hpa.place.at("spec", "metrics").items
    if not metrics:  # autoscaling/v1, and the default in v2
        yield "cpu", None
    for metric in metrics:
        for source in (metric / "resource", metric / "containerResource"):
            targets = source.at("target", "averageUtilization"), source / "targetAverageUtilization"
            if (resource := (source / "name").text) and any(target.text for target in targets):
                yield resource, (source / "container").text
