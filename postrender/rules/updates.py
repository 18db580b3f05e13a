"""What a change costs an object that exists already. The engine asks once a pod has changed."""

from collections.abc import Iterator

from postrender.kube.objects import Object
from postrender.kube.pods import Pod
from postrender.rules.context import Context
from postrender.rules.outcomes import Warn

_HOOKS = ("helm.sh/hook", "argocd.argoproj.io/hook")


def warnings(context: Context) -> Iterator[Warn]:
    pod = context.pod
    owner = pod.owner
    if is_immutable(pod) and not _is_known_to_be_new(context):
        message = f"it is changed, and an existing {owner.kind} can't be updated in place"
        yield Warn("immutable-object", message, owner.place)
    cost = pod.kind.restarts and not _is_made_anew(owner) and pod.kind.restarts(owner)
    if cost:
        yield Warn("restarts-work", f"it is changed, and where it runs already {cost}", owner.place)


def is_immutable(pod: Pod) -> bool:
    """Whether applying it over an object of the same name must leave its template as it is."""
    owner = pod.owner
    # One that a controller has made is only looked at: nobody applies it.
    return pod.kind.update == "refused" and not _is_made_anew(owner) and not owner.controller


def _is_made_anew(owner: Object) -> bool:
    return not owner.name or any(hook in owner.annotations for hook in _HOOKS)


def _is_known_to_be_new(context: Context) -> bool:
    owner, file = context.pod.owner, context.cluster.file
    return bool(owner.namespace) and file.shows_all(owner.group_kind)
