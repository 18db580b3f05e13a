"""The columns for an injector that annotations switch on and size."""

from msgspec import Struct

from postrender.injectors.model import Absence, Added, Injection, Injector
from postrender.injectors.settings import MeshSettings, SidecarSettings
from postrender.kube.cluster import Cluster
from postrender.kube.pods import Pod
from postrender.kube.requirements import Sizes, Slot, sizes_under
from postrender.kube.volumes import Volume

TRUE = ("true", "t", "1")


class When(Struct, frozen=True):
    """A container or volume that an annotation brings (any true or named value) or takes away."""

    part: Added | Volume
    annotation: str
    default: bool = False
    negated: bool = False

    def holds(self, annotations: dict[str, str]) -> bool:
        value = annotations.get(self.annotation, "").lower()
        return (value not in ("false", "f", "0")) != self.negated if value else self.default


class SwitchedInjector(Struct, frozen=True, kw_only=True):
    name: str
    product: str
    upstream: str
    switch: str
    on: tuple[str, ...] = TRUE
    ignores_case: bool = True
    annotations: dict[Slot, str]
    defaults: Sizes = {}
    empty_is_none: bool = False
    parts: tuple[Added | Volume | When, ...]
    # It can be on for whole namespaces; and the Namespace's annotations can switch and size it.
    mesh: bool = False
    reads_namespace: bool = False
    native_switches: tuple[str, ...] = ()
    native_first: bool = False
    # When it stays out.
    not_in: tuple[str, ...] = ()
    not_beside: tuple[str, ...] = ()
    not_on_host_network: bool = False
    status: str | None = None

    def injector(self) -> Injector:
        parts = [part.part if isinstance(part, When) else part for part in self.parts]
        return Injector(
            name=self.name,
            product=self.product,
            upstream=self.upstream,
            decide=self._decide,
            settings=MeshSettings if self.mesh else SidecarSettings,
            switch=self.switch,
            other_annotations=self.native_switches,
            annotations=self.annotations,
            empty_is_none=self.empty_is_none,
            volumes=tuple(part.name for part in parts if isinstance(part, Volume)),
        )

    def _decide(
        self, pod: Pod, cluster: Cluster, settings: SidecarSettings
    ) -> Injection | Absence | None:
        mesh = settings if isinstance(settings, MeshSettings) else None
        namespace = cluster.namespace(pod.owner.namespace) if self.reads_namespace else None
        inherited = namespace.annotations if namespace else {}
        annotations = pod.annotations
        switch = annotations.get(self.switch) or inherited.get(self.switch)
        if not switch and (namespace or not mesh or not mesh.lists(pod.owner.namespace)):
            return None
        if switch and (switch.lower() if self.ignores_case else switch) not in self.on:
            return Absence(f"`{self.switch}: {switch}` keeps {self.product} out")
        if obstacle := self._obstacle(pod, annotations):
            return Absence(f"{self.product} skips a pod {obstacle}")

        native = self._native(inherited | annotations, mesh)
        parts = [
            part.part if isinstance(part, When) else part
            for part in self.parts
            if not isinstance(part, When) or part.holds(annotations)
        ]
        from_namespace = (
            sizes_under(namespace.metadata / "annotations", self.annotations, "Namespace")
            if namespace
            else {}
        )
        cause = f"of `{self.switch}`" if switch else "the config lists its namespace"
        return Injection(
            reason=f"{self.product} injects it because {cause}",
            containers=tuple(
                Added(p.name, p.init, self.native_first, p.sizes)
                for p in parts
                if isinstance(p, Added)
            ),
            native=native,
            scratch=tuple(part for part in parts if isinstance(part, Volume)),
            fallback=self.defaults | from_namespace,
            chosen=frozenset(from_namespace),
        )

    def _native(self, annotations: dict[str, str], mesh: MeshSettings | None) -> bool | None:
        for key in self.native_switches:
            if wish := annotations.get(key):
                return wish.lower() in TRUE
        return mesh.native if mesh else False

    def _obstacle(self, pod: Pod, annotations: dict[str, str]) -> str | None:
        if pod.owner.namespace in self.not_in:
            return f"in {pod.owner.namespace}"
        if self.not_on_host_network and pod.on_host_network:
            return "on the host network"
        if annotations.get(self.status or "") == "injected":
            return "that is injected already"
        present = [c.name for c in pod.containers if c.name in (self.name, *self.not_beside)]
        return f"that has {present[0]}" if present else None
