"""Moving strays into a container: all of them if the result is valid, else none."""

from collections.abc import Iterator, Sequence

from postrender.kube.pods import Container, Pod
from postrender.kube.quantity import divide
from postrender.kube.requirements import (
    SECTIONS,
    Size,
    Sizes,
    conflicts,
    inspect,
    is_exact,
    sizes_at,
    slot_name,
)
from postrender.rules.outcomes import Edit, Move, Operation, Remove, Set, Warn
from postrender.rules.resources.strays import Stray
from postrender.yamltext import Place


def gather(pod: Pod, strays: Sequence[Stray]) -> tuple[Sizes, list[Warn]]:
    """The strays' sizes, the earlier one winning, and what is wrong with them."""
    places = {stray.place for stray in strays}
    sizes: Sizes = {}
    faults: list[Warn] = []
    for stray in strays:
        stray_sizes, stray_faults = inspect(stray.place, stray.section, places)
        sizes = stray_sizes | sizes
        faults += [*stray_faults, *_unfit_to_move(pod, stray)]
    return sizes, faults


def _unfit_to_move(pod: Pod, stray: Stray) -> Iterator[Warn]:
    """What is harmless where it is ignored, and can be refused in a container."""
    for section in [stray.place] if stray.section else [stray.place / name for name in SECTIONS]:
        for resource, value in section.mapping.items():
            if value is None:
                yield Warn("bad-quantity", f"`{resource}` has no value", section / resource)
    claims = stray.place / "claims"
    declared = {(claim / "name").text for claim in (pod.spec / "resourceClaims").items} - {None}
    named = {(claim / "name").text for claim in claims.items} or {None}
    if claims.value and not named <= declared:
        yield Warn("foreign-key", "`claims` names a claim that the pod lacks", claims)


def obstacles(container: Container, arriving: Sizes, strays: Sequence[Stray]) -> list[Warn]:
    """What would be wrong with the container's `resources` with these sizes merged in."""
    own, faults = inspect(container.resources, ignoring={stray.place for stray in strays})
    place = strays[-1].place if strays else container.resources
    return faults + [
        Warn(
            "request-above-limit",
            f"in container {container.name}, {conflict}",
            place,
            topic=(container.name, conflict.resource),
        )
        for conflict in conflicts(arriving | own)
    ]


def move(stray: Stray, container: Container, reason: str) -> Edit:
    target = container.resources / stray.section if stray.section else container.resources
    own = sizes_at(container.resources)
    dropped = list(_dropped(inspect(stray.place, stray.section)[0], own, container))
    operations = list(_merge(stray.place, target))
    if container.place.value is None:
        operations.insert(0, Set(container.place, {"name": container.name}))
    return Edit(reason, stray.place, operations, warnings=dropped)


def _merge(stray: Place, target: Place) -> Iterator[Operation]:
    """Move the largest parts that the target lacks, so that they keep their text."""
    if not stray.value and stray.value != "":
        yield Remove(stray)
    elif target.value in (None, {}, []):
        yield Move(stray, target)
    else:
        for key in stray.mapping:
            yield from _merge(stray / key, target / key)
        yield Remove(stray)


def _dropped(arriving: Sizes, own: Sizes, container: Container) -> Iterator[Warn]:
    for slot, size in arriving.items():
        if slot in own and own[slot].milli != size.milli:
            message = (
                f"the misplaced {slot_name(slot)} {size} is dropped, "
                f"as container {container.name} has its own, {own[slot]}"
            )
            place = size.place or container.place
            yield Warn("dropped-value", message, place)


def shares(sizes: Sizes, parts: int) -> list[Sizes] | None:
    """Even shares of each size; None if one can't be divided with the total kept."""
    divided: list[Sizes] = [{} for _ in range(parts)]
    for slot, size in sizes.items():
        if (is_exact(slot[1]) and size.milli % (parts * 1000)) or 0 < size.milli < parts:
            return None
        for share, part in zip(divided, divide(slot[1], size.quantity, parts), strict=True):
            share[slot] = Size(part, size.origin, size.place)
    return divided


def hand_out(
    strays: Sequence[Stray], divided: Sequence[tuple[Container, Sizes]], reason: str
) -> Edit:
    operations: list[Operation] = []
    dropped: list[Warn] = []
    for container, share in divided:
        own = sizes_at(container.resources)
        dropped += _dropped(share, own, container)
        gaps = ((slot, size) for slot, size in share.items() if slot not in own)
        operations += (Set(container.resources.at(*slot), str(size)) for slot, size in gaps)
    operations += (Remove(stray.place) for stray in strays)
    return Edit(reason, strays[-1].place, operations, warnings=dropped)
