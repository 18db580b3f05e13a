"""The config's own kinds, laid over the table of kinds."""

from collections.abc import Iterable

from msgspec.structs import replace

from postrender.config.model import Workload
from postrender.kube.kinds import Kind, Template, kind_of
from postrender.kube.kinds.surroundings import GroupKind


def configured_kinds(workloads: Iterable[Workload]) -> dict[GroupKind, Kind]:
    """An entry for a known kind says where its pods are. What else is known of them stays."""
    kinds = {}
    for entry in workloads:
        key = entry.group, entry.kind
        row = kind_of(key) or Kind(*key, (), "the config")
        known = {template.path: template for template in row.templates}
        templates = []
        for path in entry.pod_templates:
            template = known.get(path, Template(path))
            if entry.container:
                template = replace(template, container=entry.container, container_field=None)
            templates.append(template)
        kinds[key] = replace(row, templates=tuple(templates))
    return kinds
