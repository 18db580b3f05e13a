"""The pod templates of an object, as the table of kinds locates them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from postrender.kube.kinds import Kind, Life, Template
from postrender.kube.objects import Object
from postrender.yamltext import Place, as_text

Value = TypeVar("Value")

KSERVE_MODE = "serving.kserve.io/deploymentMode"
KSERVE_CONTAINER = "kserve-container"
# The keys under which a KServe component inlines its main container (kserve 0.20, v1beta1).
_KSERVE_MODELS = (
    *("model", "sklearn", "xgboost", "tensorflow", "pytorch", "triton", "onnx", "huggingface"),
    *("pmml", "lightgbm", "paddle", "art"),
)


class Container(Struct, frozen=True):
    """A container of the manifest. A native sidecar is an init container that keeps running."""

    name: str
    place: Place
    init: bool = False
    native: bool = False

    @property
    def resources(self) -> Place:
        return self.place / "resources"

    @property
    def long_running(self) -> bool:
        return self.native or not self.init


def _kept_until_an_edit(read: "Callable[[Pod], Value]") -> "Callable[[Pod], Value]":
    """Every rule and injector asks for the same few things."""

    def kept(pod: "Pod") -> Value:
        edits = pod.place.document.edits
        if (entry := pod.kept.get(read)) is None or entry[0] != edits:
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

    @property
    def on_host_network(self) -> bool:
        return (self.spec / "hostNetwork").value is True

    @property
    def revision_name(self) -> str | None:
        return (self.metadata / "name").text if self.template.platform == "knative" else None

    @property
    @_kept_until_an_edit
    def containers(self) -> list[Container]:
        """Init containers first, then the others, each in its order."""
        found = [
            Container(_name(fields), place, True, fields.get("restartPolicy") == "Always")
            for place in (self.spec / "initContainers").items
            if (fields := place.mapping)
        ]
        if model := self.model:
            found.append(Container(KSERVE_CONTAINER, model))
        for place in (self.spec / "containers").items:
            if fields := place.mapping:
                found.append(Container(_name(fields), place))
        return self._with_default_names(found) if self.template.platform else found

    def _with_default_names(self, containers: list[Container]) -> list[Container]:
        taken = {container.name for container in containers}
        several = sum(not container.init for container in containers) > 1
        named = []
        for container in containers:
            name = container.name
            if not name and self.template.platform == "kserve":
                name = KSERVE_CONTAINER
            elif not name and (container.init or several):
                stem = "init-container" if container.init else "user-container"
                numbered = (f"{stem}-{number}" for number in range(len(containers) + 1))
                name = next(free for free in numbered if free not in taken)
            taken.add(name)
            named.append(replace(container, name=name or "user-container"))
        return named

    def container(self, name: str | None) -> Container | None:
        return next((found for found in self.containers if found.name == name), None)

    @property
    def model(self) -> Place | None:
        if self.template.pick != "model":
            return None
        fields = self.spec.mapping
        return next(
            (self.spec / k for k in _KSERVE_MODELS if isinstance(fields.get(k), dict)), None
        )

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
        name = KSERVE_CONTAINER if pick == "model" else self.operator_container_name
        named = next((container for container in regular if container.name == name), None)
        return named or (regular[0] if pick and regular else None)


def _name(container: dict[str, object]) -> str:
    return as_text(container.get("name")) or ""


def pods_of(owner: Object, kind: Kind) -> Iterator[Pod]:
    if owner.annotations.get(KSERVE_MODE) == "ModelMesh":  # its models run in shared pods
        return
    for template in kind.templates:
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
