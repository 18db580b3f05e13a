"""An app: a folder, how to render it, and for which cluster."""

from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from postrender.apps.repository import Repository
from postrender.apps.variables import Variables
from postrender.config import Layer
from postrender.files import read_layer, read_source
from postrender.yamltext import Source


class _Settings(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    """The fields of an Application's source, named as the plugin's parameters."""


class Tool(_Settings, frozen=True):
    """What Helm and Kustomize are told in place of the destination's own values."""

    namespace: str = ""
    kube_version: str = ""
    api_versions: tuple[str, ...] = ()


class Helm(Tool, frozen=True):
    release_name: str = ""
    value_files: tuple[str, ...] = ()
    ignore_missing_value_files: bool = False
    values: str = ""
    set: dict[str, str] = {}
    set_string: dict[str, str] = {}
    set_file: dict[str, str] = {}
    skip_crds: bool = False
    skip_tests: bool = False
    skip_schema_validation: bool = False


class Kustomize(Tool, frozen=True):
    name_prefix: str = ""
    name_suffix: str = ""
    images: tuple[str, ...] = ()
    replicas: dict[str, int] = {}
    common_labels: dict[str, str] = {}
    force_common_labels: bool = False
    label_without_selector: bool = False
    label_include_templates: bool = False
    common_annotations: dict[str, str] = {}
    force_common_annotations: bool = False
    common_annotations_envsubst: bool = False
    patches: str = ""
    components: tuple[str, ...] = ()
    ignore_missing_components: bool = False


class Directory(_Settings, frozen=True):
    recurse: bool = False
    include: str = ""
    exclude: str = ""


Settings: TypeAlias = Helm | Kustomize | Directory
SOURCE_TYPES: dict[str, type[Settings]] = {
    "helm": Helm,
    "kustomize": Kustomize,
    "directory": Directory,
}


class Destination(Struct, frozen=True):
    """`name` is the release's, unless the settings give one."""

    name: str = ""
    namespace: str | None = None
    kube_version: str | None = None
    api_versions: tuple[str, ...] = ()


class App(Struct, frozen=True):
    """`folder` is absolute, and has no link in it."""

    folder: Path
    repository: Repository
    settings: Settings
    destination: Destination = Destination()
    variables: Variables = Variables()
    # The app's own, laid over those of the run.
    config_file: str = ""
    cluster_file: str = ""

    def resolve(self, name: str) -> Path:
        """A file that the settings name."""
        return self.repository.resolve(self.folder, self.variables.expand_path(name))

    def layers(self) -> list[Layer]:
        name = self.config_file
        return [read_layer(str(self.resolve(name)), name)] if name else []

    def clusters(self) -> list[Source]:
        name = self.cluster_file
        return [read_source(str(self.resolve(name)), name)] if name else []
