"""Warnings for a pod that the cluster would refuse, once injected. The filter doesn't give them."""

from collections.abc import Iterator

from postrender.kube.admission import quota_refusals, refusals
from postrender.kube.pods import Pod
from postrender.rules.context import Context
from postrender.rules.outcomes import Warn


def audit(pod: Pod, context: Context) -> Iterator[Warn]:
    containers = context.forecast.containers()
    for check in (refusals, quota_refusals):
        for refusal in check(pod, containers, context.cluster):
            message = f"the pod would be refused: {refusal.reason}"
            yield Warn(refusal.code, message, pod.spec, topic=refusal.topic)
