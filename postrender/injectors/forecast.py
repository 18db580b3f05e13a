"""The pod as it will run: the manifest's containers, the operator's and the injectors'."""

from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from postrender.injectors import INJECTORS, SIDECARS
from postrender.injectors.istio import is_gateway, is_placeholder
from postrender.injectors.model import Absence, Injection, Injector
from postrender.injectors.settings import SidecarSettings
from postrender.kube.admission import Refusal, range_defaults, refusals
from postrender.kube.cluster import Cluster
from postrender.kube.main_sizes import main_sizes
from postrender.kube.pods import Container, Pod
from postrender.kube.requirements import sizes_at
from postrender.kube.scheduling import FinalContainer
from postrender.kube.volumes import Volume, own_volumes


class Forecast:
    """Who injects what is decided on first use. Sizes are always read afresh."""

    def __init__(
        self, pod: Pod, cluster: Cluster, settings: Callable[[Injector], SidecarSettings]
    ) -> None:
        self.pod = pod
        self.cluster = cluster
        self._settings = settings

    @cached_property
    def verdicts(self) -> list[tuple[Injector, Injection | Absence]]:
        found = ((i, i.decide(self.pod, self.cluster, self._settings(i))) for i in INJECTORS)
        return [(injector, verdict) for injector, verdict in found if verdict]

    @property
    def injections(self) -> list[tuple[Injector, Injection]]:
        return [(i, verdict) for i, verdict in self.verdicts if isinstance(verdict, Injection)]

    @cached_property
    def written_out(self) -> list[tuple[Injector, Container]]:
        """Known proxies that the manifest holds in full, as sidecars or as gateways."""
        known = (c for c in self.pod.containers if c.name in SIDECARS and not is_placeholder(c))
        return [(SIDECARS[container.name], container) for container in known]

    def is_sidecar(self, container: Container) -> bool:
        """Whether a container of the manifest is a known proxy that serves another container."""
        if container.name not in SIDECARS or is_gateway(container):
            return False
        if any(found.gateway for i, found in self.injections if i.name == container.name):
            return False
        others = (c for c in self.pod.containers if not c.init and c.name not in SIDECARS)
        return self.pod.template.overlay is not None or any(others)

    def scratch_volumes(self) -> list[Volume]:
        """The sidecars' own emptyDirs."""
        volumes = [volume for _, injection in self.injections for volume in injection.scratch]
        if names := {name for injector, _ in self.written_out for name in injector.volumes}:
            volumes += (v for v in own_volumes(self.pod) if v.name in names and not v.host_path)
        return volumes

    def app_volumes(self) -> list[Volume]:
        requested = [volume for _, injection in self.injections for volume in injection.requested]
        return own_volumes(self.pod) + requested

    def containers(self) -> list[FinalContainer]:
        """Init containers first, in the order that they start."""
        containers = self._before_injection()
        for injector, injection in self.injections:
            sizes = injector.sizes(self.pod, injection)
            front: list[FinalContainer] = []
            for added in injection.containers:
                native = not added.init and bool(injection.native)
                own = sizes if added.sizes is None else added.sizes
                running = FinalContainer(
                    added.name,
                    own | injection.override if added.name == injector.name else own,
                    init=added.init or native,
                    native=native,
                    injected=True,
                    sidecar=not injection.gateway,
                )
                containers = [other for other in containers if other.name != added.name]
                (front if added.first else containers).append(running)
            containers = front + containers
        floor = range_defaults(self.pod, self.cluster)
        containers = [replace(container, floor=floor) for container in containers]
        return sorted(containers, key=lambda container: not container.init)

    def _before_injection(self) -> list[FinalContainer]:
        pod, template = self.pod, self.pod.template
        main = pod.operator_container
        main_size = main_sizes(pod, main, self.cluster)
        containers = []
        name = pod.operator_container_name
        if main is None and template.overlay and name:
            containers.append(FinalContainer(name, main_size))
        for container in pod.containers:
            sizes = template.companions.get(container.name, {}) | sizes_at(container.resources)
            if container == main or (template.init_inherits_sizes and container.init and not sizes):
                sizes = main_size
            containers.append(
                FinalContainer(
                    container.name,
                    sizes,
                    init=container.init,
                    native=container.native,
                    sidecar=self.is_sidecar(container),
                )
            )
        present = {container.name for container in containers}
        missing = (name for name in template.companions if name not in present)
        return containers + [FinalContainer(name, template.companions[name]) for name in missing]

    def refusals(self) -> list[Refusal]:
        return list(refusals(self.pod, self.containers(), self.cluster))
