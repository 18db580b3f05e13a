"""Warnings where the cluster file shows that the rules' work can't have its effect."""

from collections.abc import Collection, Iterator

from postrender.kube.node_autoscalers import node_autoscalers
from postrender.kube.volumes import EVICTABLE_VOLUMES, SAFE_TO_EVICT
from postrender.rules.context import Context
from postrender.rules.outcomes import Warn
from postrender.rules.stamps import EVICTION_STAMPS


def warnings(context: Context, rules: Collection[str]) -> Iterator[Warn]:
    pod = context.pod
    if pod.owner.namespace is None and not pod.kind.cluster_scoped:
        message = "workloads with no namespace can't be looked up in the cluster file"
        yield Warn("no-namespace", message, pod.owner.place, once=True)
    if "eviction" in rules and context.settings.eviction.mode != "none" and not pod.is_live:
        yield from _of_eviction(context)


def _of_eviction(context: Context) -> Iterator[Warn]:
    pod = context.pod
    final = context.forecast.annotations()
    for key in EVICTION_STAMPS:
        if key in pod.annotations and _is_lost(key, pod.annotations[key], final[key]):
            message = f"the mesh's injectedAnnotations will overwrite `{key}` with `{final[key]}`"
            yield Warn("stamp-overwritten", message, pod.annotation(key), once=True)
    if trouble := _why_ineffective(context):
        why, remedy = trouble
        message = f"eviction.mode {context.settings.eviction.mode} does nothing here, as {why}"
        yield Warn("eviction-ineffective", message, pod.place, remedy, once=True)


def _is_lost(key: str, written: str, final: str) -> bool:
    if key == EVICTABLE_VOLUMES:
        return not set(written.split(",")) <= set(final.split(","))
    return written != final


def _why_ineffective(context: Context) -> tuple[str, str] | None:
    """The reason and the remedy, for a pod that has the mode's stamp."""
    mode, annotations = context.settings.eviction.mode, context.pod.annotations
    is_stamped = (
        EVICTABLE_VOLUMES in annotations
        if mode == "volumes"
        else annotations.get(SAFE_TO_EVICT) == "true"
    )
    if mode == "protect" or not is_stamped:
        return None
    autoscaler = node_autoscalers(context.cluster).cluster_autoscaler
    spare_the_restarts = "Set eviction.mode to none"
    if autoscaler is None:
        return (
            "Karpenter reads no such stamp, and no cluster autoscaler is in sight",
            spare_the_restarts,
        )
    if mode != "always" and not autoscaler.local_storage:
        return (
            "the cluster autoscaler has --skip-nodes-with-local-storage=false",
            spare_the_restarts,
        )
    if mode == "volumes" and not autoscaler.reads_volume_list:
        version = ".".join(map(str, autoscaler.version or ()))
        return f"cluster autoscaler {version} doesn't read the list", "Set eviction.mode to pod"
    return None
