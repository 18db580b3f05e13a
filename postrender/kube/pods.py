"""The pod templates of an object, as the table of kinds locates them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from postrender.kube.kinds import Kind, Life, Template
from postrender.kube.kinds.workloads import controlled_by
from postrender.kube.objects import Object
from postrender.kube.requirements import Sizes, sizes_at
from postrender.yamltext import Place, as_text

Value = TypeVar("Value")


class Lifetime(Struct, frozen=True, kw_only=True):
    """When a container runs. A native sidecar is an init container that keeps running."""

    init: bool = False
    native: bool = False

    @property
    def long_running(self) -> bool:
        return self.native or not self.init


class Container(Lifetime, frozen=True):
    """A container of the manifest."""

    name: str
    place: Place

    @property
    def resources(self) -> Place:
        return self.place / "resources"


def _kept_until_an_edit(read: "Callable[[Pod], Value]") -> "Callable[[Pod], Value]":
    """Every rule and injector asks for the same few things."""

    def kept(pod: "Pod") -> Value:
        edits = pod.place.document.edits
        entry = pod.kept.get(read)
        if entry is None or entry[0] != edits:
            entry = pod.kept[read] = edits, read(pod)
        return cast(Value, entry[1])

    return kept


class Pod:
    def __init__(self, owner: Object, kind: Kind, template: Template, place: Place) -> None:
        self.owner = owner
        self.kind = kind
        self.template = template
        self.place = place
        self.spec = place if template.inline else place / "spec"
        self.metadata = place if template.inline else place / "metadata"
        if template.metadata:
            self.metadata = self.field(template.metadata)
        self.kept: dict[object, tuple[int, object]] = {}
        self._layers = [self.metadata]
        if template.inherits:
            self._layers.append(self.field(template.inherits))

    def as_read(self) -> "Pod":
        owner = self.owner.as_read()
        return Pod(owner, self.kind, self.template, Place(owner.place.document, self.place.path))

    def field(self, path: str) -> Place:
        """Resolve a path from the table of kinds; `[]` is the item that this pod is in."""
        place = self.owner.place if path.startswith(("spec.", "metadata")) else self.place.parent
        for key in path.split("."):
            place /= key.removesuffix("[]")
            if key.endswith("[]"):
                place /= self.place.path[len(place.path)]
        return place

    def annotation(self, key: str) -> Place:
        """Where the pod gets this annotation from; if from nowhere, where it would go."""
        own = self.metadata.at("annotations", key)
        if not self.template.inherits or key in own.parent.mapping:
            return own
        inherited = self._layers[1].at("annotations", key)
        return inherited if key in inherited.parent.mapping else own

    @property
    @_kept_until_an_edit
    def annotations(self) -> dict[str, str]:
        return self._merged("annotations")

    @cached_property
    def labels(self) -> dict[str, str]:
        return self._merged("labels")

    def _merged(self, field: str) -> dict[str, str]:
        merged: dict[str, str] = {}
        for layer in reversed(self._layers):
            merged |= (layer / field).texts
        return merged

    @cached_property
    def unread_metadata(self) -> list[Place]:
        """Metadata around the template, such as the workload's own, that never reaches the pod."""
        depths = range(len(self.owner.place.path), len(self.place.path))
        around = (Place(self.place.document, (*self.place.path[:d], "metadata")) for d in depths)
        return [place for place in around if place not in self._layers]

    @property
    def life(self) -> Life:
        finite = (self.spec / "restartPolicy").value in ("Never", "OnFailure")
        return "job" if finite and self.template.life == "service" else self.template.life

    @cached_property
    def is_live(self) -> bool:
        """Whether it is a Pod as read from a cluster, which injectors have been over already."""
        if self.place != self.owner.place:
            return False
        return bool(self.place.at("status", "phase").text or self.owner.controller)

    @property
    def has_ended(self) -> bool:
        return self.place.at("status", "phase").text in ("Succeeded", "Failed")

    @property
    def on_host_network(self) -> bool:
        return (self.spec / "hostNetwork").value is True

    @property
    def is_frozen(self) -> bool:
        return self.template.frozen_by_name and bool((self.metadata / "name").text)

    @property
    def shorthand_sizes(self) -> Sizes:
        """The main container's sizes, as the operator's own field gives them."""
        path = self.template.sized_by
        return sizes_at(self.field(path)) if path else {}

    @property
    @_kept_until_an_edit
    def containers(self) -> list[Container]:
        """Init containers first, then the others, each in its order."""
        found = []
        for place in (self.spec / "initContainers").items:
            if fields := place.mapping:
                native = fields.get("restartPolicy") == "Always"
                found.append(Container(_name(fields), place, init=True, native=native))
        if keyed := self.keyed_container:
            found.append(Container(self.template.container or "", keyed))
        for place in (self.spec / "containers").items:
            if fields := place.mapping:
                found.append(Container(_name(fields), place))
        if not self.template.default_names:
            return found
        names = self.template.default_names(found)
        return [replace(container, name=name) for container, name in zip(found, names, strict=True)]

    def container(self, name: str | None) -> Container | None:
        return next((found for found in self.containers if found.name == name), None)

    @property
    def keyed_container(self) -> Place | None:
        """A main container that stands under a key of its own, as a KServe model does."""
        for key in self.template.container_keys:
            if isinstance((self.spec / key).value, dict):
                return self.spec / key
        return None

    @property
    def operator_container_name(self) -> str | None:
        field = self.template.container_field
        return self.field(field).text if field else self.template.container

    @property
    def operator_container(self) -> Container | None:
        """The container that the operator treats as the main one, if the template has it."""
        regular = [container for container in self.containers if not container.init]
        pick = self.template.pick
        if pick == "serving" and len(regular) > 1:
            serving = [container for container in regular if (container.place / "ports").items]
            return serving[0] if len(serving) == 1 else None
        name = self.operator_container_name
        named = next((container for container in regular if container.name == name), None)
        return named or (regular[0] if pick and regular else None)


def _name(container: dict[str, object]) -> str:
    return as_text(container.get("name")) or ""


def pods_of(owner: Object, kind: Kind) -> Iterator[Pod]:
    if kind.lacks_pods and kind.lacks_pods(owner):
        return
    for template in kind.templates:
        if template.life == "bare" and owner.controller:
            template = controlled_by(owner.controller.kind)
        for place in _expand(owner.place, template.path):
            left_out = place.value is None and isinstance(place.parent.value, dict)
            if isinstance(place.value, dict) or (left_out and template.optional):
                yield Pod(owner, kind, template, place)


def _expand(root: Place, path: str) -> list[Place]:
    places = [root]
    for step in path.split(".") if path else ():
        if step == "*":
            places = [place / key for place in places for key in place.mapping]
        elif step.endswith("[]"):
            places = [item for place in places for item in (place / step[:-2]).items]
        else:
            places = [place / step for place in places]
    return places
