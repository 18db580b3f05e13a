"""VerticalPodAutoscalers. Source: kubernetes/autoscaler (VPA 1.8), pkg/utils/vpa/api.go."""

from postrender.config import Settings
from postrender.kube.objects import Object
from postrender.rules.context import Context
from postrender.rules.outcomes import Edit, Outcomes, Set, Warn


def reconcile(vpa: Object, context: Context, settings: Settings) -> Outcomes:
    policies = vpa.place.at("spec", "resourcePolicy", "containerPolicies")
    modes = {(entry / "containerName").text: (entry / "mode").value for entry in policies.items}
    updates = vpa.place.at("spec", "updatePolicy", "updateMode").value != "Off"
    for injector, injection in context.forecast.injections:
        # An entry for the name replaces the one for `*`.
        is_off = modes.get(injector.name, modes.get("*")) == "Off"
        if is_off or injector.name not in injection.sidecars:
            continue
        if settings.autoscalers.vpa == "exclude-sidecars":
            if injector.name not in modes:
                entry = {"containerName": injector.name, "mode": "Off"}
                reason = f"turned autoscaling off for {injector.name}; {injection.reason}"
                yield Edit(reason, policies, [Set(policies.next_item, entry)], vpa)
        elif updates and not injection.native and context.settings.sidecar(injector).sizes:
            unless = ", unless it is a native sidecar" if injection.native is None else ""
            message = f"it will resize {injector.name}, which the config sizes{unless}"
            yield Warn("vpa-resizes-sidecar", message, policies, about=vpa)
