"""An injector, and its verdict on one pod."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from postrender.injectors.settings import SidecarSettings
from postrender.kube.cluster import Cluster
from postrender.kube.pods import Pod
from postrender.kube.requirements import Sizes, Slot, size_at
from postrender.kube.volumes import Volume


class Added(Struct, frozen=True):
    """An injected container. Without sizes of its own, it has the sidecar's annotations' sizes."""

    name: str
    init: bool = False
    first: bool = False
    sizes: Sizes | None = None


class Injection(Struct, frozen=True, kw_only=True):
    """The pod is injected. `certain` is false where only its owner's intent says so."""

    reason: str
    certain: bool = True
    # In order. One that is no init container is a sidecar, unless the proxy is the pod's purpose.
    containers: tuple[Added, ...] = ()
    gateway: bool = False
    native: bool | None = False
    # Scratch volumes of the injector's own, and local volumes that the owner asked it to add.
    scratch: tuple[Volume, ...] = ()
    requested: tuple[Volume, ...] = ()
    # What holds where the pod has no annotation, and which of that is an owner's choice.
    fallback: Sizes = {}
    chosen: frozenset[Slot] = frozenset()
    # The sizes of the owner's own entry for the sidecar, which beat the annotations.
    override: Sizes = {}

    @property
    def sidecars(self) -> list[str]:
        return [] if self.gateway else [added.name for added in self.containers if not added.init]

    @property
    def sizable(self) -> bool:
        return not self.gateway and any(added.sizes is None for added in self.containers)


class Absence(Struct, frozen=True):
    """The pod is not injected. With a code that is a warning: for this pod, or a `general` one."""

    reason: str
    code: str | None = None
    remedy: str = ""
    general: bool = False


class Injector(Struct, frozen=True, kw_only=True):
    name: str  # the sidecar's, and the key in the config
    product: str
    source: str
    # None where the pod has nothing to do with this injector.
    decide: Callable[[Pod, Cluster, Any], Injection | Absence | None]
    settings: type[SidecarSettings] = SidecarSettings
    switch: str | None = None
    annotations: dict[Slot, str] = {}
    # Any one size annotation discards all of the defaults.
    all_or_nothing: bool = False
    # An empty annotation removes the default, instead of being an error.
    empty_is_none: bool = False
    # The scratch volumes to look for where the sidecar is written out.
    volumes: tuple[str, ...] = ()

    def annotated(self, pod: Pod) -> Sizes:
        present = pod.annotations
        keys = ((slot, key) for slot, key in self.annotations.items() if key in present)
        found = ((slot, size_at(pod.annotation(key), "annotation")) for slot, key in keys)
        return {slot: size for slot, size in found if size}

    def cleared(self, pod: Pod) -> set[Slot]:
        present = pod.annotations if self.empty_is_none else {}
        return {slot for slot, key in self.annotations.items() if present.get(key) == ""}

    def sizes(self, pod: Pod, injection: Injection) -> Sizes:
        """What the injector's template gives the sidecar."""
        annotated = self.annotated(pod)
        if annotated and self.all_or_nothing:
            return annotated
        cleared = self.cleared(pod)
        return {s: size for s, size in injection.fallback.items() if s not in cleared} | annotated
