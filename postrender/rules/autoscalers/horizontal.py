"""HorizontalPodAutoscalers. Source: Kubernetes 1.34, podautoscaler/replica_calculator.go."""

from collections.abc import Iterator

from postrender.config import Settings
from postrender.kube.objects import Object
from postrender.kube.scheduling import defaulted_budget, pod_budget
from postrender.rules.context import Context
from postrender.rules.outcomes import Outcomes, Warn


def reconcile(hpa: Object, context: Context, settings: Settings) -> Outcomes:
    pod = context.pod
    running = [container for container in context.forecast.containers() if container.long_running]
    budget = defaulted_budget(pod_budget(pod, context.cluster), running)
    for resource, name in utilisation_targets(hpa):
        slot = ("requests", resource)
        counted = [container for container in running if name in (None, container.name)]
        lacking = [container.name for container in counted if slot not in container.effective]
        if (name and not counted) or (lacking and (name or slot not in budget)):
            message = (
                f"it can't compute {resource} utilisation, as there is no {resource} request "
                f"for {', '.join(lacking) or name} in {pod.owner.kind} {pod.owner.name}"
            )
            yield Warn("hpa-missing-request", message, hpa.place / "spec", about=hpa)


def utilisation_targets(hpa: Object) -> Iterator[tuple[str, str | None]]:
    """Each resource whose use is divided by a request, and the container if one is named."""
    metrics = hpa.place.at("spec", "metrics").items
    if not metrics:  # autoscaling/v1, and the default in v2
        yield "cpu", None
    for metric in metrics:
        for source in (metric / "resource", metric / "containerResource"):
            targets = source.at("target", "averageUtilization"), source / "targetAverageUtilization"
            resource = (source / "name").text
            if resource and any(target.text for target in targets):
                yield resource, (source / "container").text
