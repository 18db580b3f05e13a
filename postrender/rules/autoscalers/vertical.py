"""VerticalPodAutoscalers. Source: kubernetes/autoscaler (VPA 1.8), pkg/utils/vpa/api.go."""

from postrender.config import Settings
from postrender.kube.objects import Object
from postrender.rules.context import Context
from postrender.rules.outcomes import Edit, Outcomes, Set, Warn


def reconcile(vpa: Object, context: Context, settings: Settings) -> Outcomes:
    policies = vpa.place.at("spec", "resourcePolicy", "containerPolicies")
    modes = {(entry / "containerName").text: (entry / "mode").value for entry in policies.items}
    updates = vpa.place.at("spec", "updatePolicy", "updateMode").value != "Off"
    sidecars = [
        (name, injector, injection)
        for injector, injection in context.forecast.injections
        for name in injection.sidecars
    ]
    for name, injector, injection in sidecars:
        if modes.get(name, modes.get("*")) == "Off":  # an entry for the name replaces that for `*`
            continue
        if settings.autoscalers.vpa == "exclude-sidecars":
            if name not in modes:
                entry = {"containerName": name, "mode": "Off"}
                reason = f"turned autoscaling off for {name}; {injection.reason}"
                yield Edit(reason, policies, [Set(policies.next_item, entry)], vpa)
        elif updates and not injection.native and context.settings.sidecar(injector).sizes:
            unless = ", unless it is a native sidecar" if injection.native is None else ""
            message = f"it will resize {name}, which the config sizes{unless}"
            yield Warn("vpa-resizes-sidecar", message, policies, about=vpa)
