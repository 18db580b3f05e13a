"""Warnings for the pods that the cluster would refuse, once injected."""

from postrender.engine.run import Run
from postrender.kube.admission import quota_refusals, refusals
from postrender.rules.outcomes import Warn

_REMEDIES = {
    "limit-range": "Bring the sizes within the range; for an injected sidecar, in the config",
    "over-pod-budget": "Make room for the sidecars, or set resources.podLevel to move",
    "request-above-limit": "Make the request and the limit agree",
    "resource-quota": "Give it those; for an injected sidecar, in the config",
}


def audit(run: Run) -> None:
    said = {(finding.object, finding.message) for finding in run.journal.findings}
    for pod, context in run.pods:
        containers = context.forecast.containers()
        for check in (refusals, quota_refusals):
            for refusal in check(pod, containers, run.cluster):
                if (str(pod.owner), refusal.reason) in said:
                    continue
                message = f"the pod would be refused: {refusal.reason}"
                warning = Warn(refusal.code, message, _REMEDIES[refusal.code], pod.spec)
                run.journal.warn(warning, pod.owner, context.settings.ignore)
