"""The places where `resources`, or a part of it, ends up by mistake."""

from collections.abc import Iterator

from msgspec import Struct

from postrender.kube.pods import Container, Pod
from postrender.yamltext import Place

_SECTION_OF = {"requests": "requests", "request": "requests", "limits": "limits", "limit": "limits"}


class Stray(Struct, frozen=True):
    """A whole block, or the section of one. An empty one does no harm, and is no stray."""

    place: Place
    section: str | None = None


def in_container(container: Container) -> list[Stray]:
    """Innermost first, so that each has left before what holds it moves."""
    fields = container.place.mapping
    strays = list(_inside(container.resources))
    for block in (container.place / "resource", container.place.at("securityContext", "resources")):
        strays += _block(block)
    bare = (key for key in _SECTION_OF if fields.get(key))
    return strays + [Stray(container.place / key, _SECTION_OF[key]) for key in bare]


def in_pod_spec(pod: Pod) -> list[Stray]:
    return list(_block(pod.spec / "resources"))


def around_pod(pod: Pod) -> list[Stray]:
    """Where `resources` is valid in no version of Kubernetes."""
    blocks = [volume / "resources" for volume in (pod.spec / "volumes").items]
    if pod.place != pod.spec:
        blocks.append(pod.place / "resources")
    if pod.kind.built_in:  # the workload's spec; a CronJob has two
        path = pod.place.path
        depths = range(len(pod.owner.place.path), len(path))
        specs = [Place(pod.place.document, path[: d + 1]) for d in depths if path[d] == "spec"]
        blocks += [spec / "resources" for spec in reversed(specs)]
    return [stray for block in blocks for stray in _block(block)]


def _block(place: Place) -> Iterator[Stray]:
    if place.value:
        yield from _inside(place)
        yield Stray(place)


def _inside(block: Place) -> Iterator[Stray]:
    for key, value in block.mapping.items():
        if key == "resources":
            yield from _block(block / key)
        elif key in _SECTION_OF and value:
            section = _SECTION_OF[key]
            other = "limits" if section == "requests" else "requests"
            if isinstance(value, dict) and value.get(other):
                yield Stray(block.at(key, other), other)
            if key != section:
                yield Stray(block / key, section)
