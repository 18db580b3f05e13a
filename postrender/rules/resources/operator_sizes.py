"""What the pod's operator makes of the sizes that are moved into its main container."""

from collections.abc import Iterator

from postrender.kube.main_sizes import main_sizes
from postrender.kube.pods import Container, Pod
from postrender.kube.requirements import MEMORY_LIMIT, Sizes, Slot, conflicts, slot_name
from postrender.rules.context import Context
from postrender.rules.outcomes import Warn
from postrender.yamltext import Place


def overwritten(pod: Pod, container: Container | None) -> tuple[Slot, ...]:
    """None stands for a main container that the template doesn't list."""
    is_main = container is None or container.name == pod.operator_container_name
    return pod.template.overwritten.slots if pod.template.overwritten and is_main else ()


def overwrite_warning(pod: Pod, slots: list[Slot], place: Place, consequence: str = "") -> Warn:
    names = ", ".join(map(slot_name, slots))
    message = f"the operator overwrites the {names} of `{pod.owner.path_to(place)}`{consequence}"
    remedy = f"Set {pod.template.overwritten.by}" if pod.template.overwritten else ""
    return Warn("operator-overwrites", message, place, remedy)


def with_defaults(pod: Pod, context: Context) -> Sizes:
    if not pod.template.defaults:
        return {}
    return main_sizes(pod, pod.operator_container, context.cluster)


def default_warnings(pod: Pod, before: Sizes, after: Sizes) -> Iterator[Warn]:
    main = pod.operator_container
    if main is None or before == after:
        return
    limit = before.get(MEMORY_LIMIT)
    if limit and MEMORY_LIMIT not in after:
        message = (
            f"with resources of its own, {main.name} loses the {limit.origin} memory limit, {limit}"
        )
        yield Warn("operator-default", message, main.place, "Add limits.memory")
    for conflict in conflicts(after):
        message = f"once the operator fills in its defaults for {main.name}, {conflict}"
        yield Warn("operator-default", message, main.place)
