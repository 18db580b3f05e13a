"""The columns of the table of kinds."""

from typing import Literal, TypeAlias

from msgspec import Struct

from postrender.kube.requirements import Sizes

# "managed": the operator decides on eviction itself.
Life: TypeAlias = Literal["service", "daemon", "job", "bare", "managed"]


class Template(Struct, frozen=True):
    """Where a kind keeps one sort of pod, and what its controller does with it.

    In `path`, `[]` stands for each item of a list and `*` for each value of a mapping. Any other
    path starts at the object if it begins with `spec.` or `metadata`, and else beside the template.
    """

    path: str
    life: Life = "service"
    # Fields whose product is the number of pods. With none, the number is not known.
    count: tuple[str, ...] = ("replicas",)
    # The pod's own controller, where it is one that the cluster autoscaler doesn't know.
    controller: str | None = None

    # The main container: its name, a field that names it, or the operator's way to pick it.
    container: str | None = None
    container_field: str | None = None
    pick: Literal["first", "serving", "model"] | None = None
    # The operator lays the template over a pod of its own, so it may lack the main container.
    # Only "by-name" makes it safe to add one.
    overlay: Literal["by-name", "opaque"] | None = None
    # There are pods even where the template is left out.
    optional: bool = False

    # The pod's fields stand in the template itself; so do its annotations, unless `metadata` says.
    inline: bool = False
    metadata: str | None = None
    # Further annotations and labels that reach the pod, unless its own replace them.
    inherits: str | None = None
    platform: Literal["knative", "kserve"] | None = None

    # The operator's own field for the main container's size, and its sizes when nothing is set.
    sized_by: str | None = None
    defaults: Sizes = {}
    # Containers, and disk-backed local volumes, that the operator adds. {name} is the object's.
    companions: dict[str, Sizes] = {}
    volumes: tuple[str, ...] = ()

    @property
    def own_resources(self) -> bool:
        """Whether `resources` beside `containers` is the operator's field, and so correct."""
        return self.inline and self.sized_by == f"{self.path}.resources"


class Kind(Struct, frozen=True):
    group: str
    kind: str
    templates: tuple[Template, ...]
    source: str

    @property
    def built_in(self) -> bool:
        return self.group in ("", "apps", "batch")

    @property
    def is_eck(self) -> bool:
        return self.group.endswith(".k8s.elastic.co")


def rows(source: str, group: str, kinds: str, *templates: Template) -> list[Kind]:
    """A row for each of the kinds, which are separated by spaces."""
    return [Kind(group, kind, templates, source) for kind in kinds.split()]


def job(path: str, *count: str) -> Template:
    return Template(path, "job", count or ("parallelism",))


PODS = Template("spec.template")
DAEMONS = Template("spec.template", "daemon", count=())
