"""Warnings for a pod that the cluster would refuse, once injected. The filter doesn't give them."""

from collections.abc import Iterator

from postrender.kube.admission import policy_of
from postrender.kube.pods import Pod
from postrender.kube.scheduling import pod_budget
from postrender.rules.context import Context
from postrender.rules.outcomes import Warn


def audit(pod: Pod, context: Context) -> Iterator[Warn]:
    if pod.is_live:
        return
    containers, budget = context.forecast.containers(), pod_budget(pod, context.cluster)
    for refusal in policy_of(pod, context.cluster).refusals(pod, containers, budget):
        message = f"the pod would be refused: {refusal.reason}"
        yield Warn(refusal.code, message, pod.spec, topic=refusal.topic)
