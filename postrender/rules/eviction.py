"""Rule: tell the cluster autoscaler what may be lost, or that the pod must stay."""

from fnmatch import fnmatchcase

from postrender.config.model import EvictionRule
from postrender.kube.pods import Pod
from postrender.kube.volumes import DO_NOT_DISRUPT, EVICTABLE_VOLUMES, SAFE_TO_EVICT
from postrender.rules.context import Context
from postrender.rules.dead_annotations import dead_annotations
from postrender.rules.outcomes import Outcome, Outcomes, Pass, annotate
from postrender.rules.stamps import EVICTION_STAMPS

_SYSTEM_NAMESPACES = ("kube-system", "kube-public")


def stamp(pod: Pod, context: Context) -> Outcomes:
    yield from dead_annotations(pod, EVICTION_STAMPS)
    settings = context.settings.eviction
    if reason := _reason_to_pass(pod, settings):
        yield Pass(reason)
    elif settings.mode == "protect":
        keys = {SAFE_TO_EVICT: "false", DO_NOT_DISRUPT: "true"}
        missing = {key: value for key, value in keys.items() if key not in pod.annotations}
        yield annotate(pod, missing, "protected the pod from eviction, as eviction.mode is protect")
    elif settings.mode == "always":
        reason = "marked the pod safe to evict, as eviction.mode is always"
        yield annotate(pod, {SAFE_TO_EVICT: "true"}, reason)
    else:
        yield _release_volumes(pod, context)


def _reason_to_pass(pod: Pod, settings: EvictionRule) -> str | None:
    existing = pod.annotation(SAFE_TO_EVICT)
    if settings.mode == "none":
        return "eviction.mode is none"
    if SAFE_TO_EVICT in existing.parent.mapping:
        return "it has safe-to-evict already"
    if pod.life == "daemon":  # and under Karpenter, a protected one would hold every node
        return "a DaemonSet's pods go with their node"
    if pod.life == "managed":
        return "its operator decides on eviction"
    if settings.mode == "protect":
        return None
    if any(m.at("annotations", SAFE_TO_EVICT).text == "false" for m in pod.unread_metadata):
        return "its owner wrote safe-to-evict: false on the workload"
    if pod.life == "bare":
        return "nothing would recreate a bare Pod"
    if pod.life == "job" and not settings.jobs:
        return "it runs to completion, and eviction.jobs is false"
    if settings.mode != "volumes" and pod.owner.namespace in _SYSTEM_NAMESPACES:
        return f"it is in {pod.owner.namespace}"
    return None


def _release_volumes(pod: Pod, context: Context) -> Outcome:
    settings = context.settings.eviction
    own = [volume.name for volume in context.forecast.app_volumes()]
    disposable = [volume.name for volume in context.forecast.scratch_volumes()]
    disposable += (
        name for name in own if any(fnmatchcase(name, glob) for glob in settings.volumes)
    )
    if not disposable:
        return Pass("it has no sidecar volume, and none that eviction.volumes names")

    listed = (pod.annotation(EVICTABLE_VOLUMES).text or "").split(",")
    names = list(dict.fromkeys(filter(None, (*map(str.strip, listed), *disposable))))
    if settings.mode == "pod":
        if remaining := [name for name in own if name not in names]:
            return Pass(f"its own local volumes protect it: {', '.join(remaining)}")
        reason = "marked the pod safe to evict, as all of its local volumes may be lost"
        return annotate(pod, {SAFE_TO_EVICT: "true"}, reason)
    if set(disposable) <= set(listed):
        return Pass("its disposable volumes are listed already")
    added = ", ".join(name for name in names if name not in listed)
    reason = f"listed {added} as safe to lose, so that they don't pin the node"
    return annotate(pod, {EVICTABLE_VOLUMES: ",".join(names)}, reason)
