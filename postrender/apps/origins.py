"""From a place in a rendered stream to the file and the line that a reviewer can open."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from postrender.apps import charts
from postrender.apps.directory import read_leniently
from postrender.apps.found import Found
from postrender.apps.manifests import objects_of_kind
from postrender.apps.model import Helm
from postrender.apps.paths import shown
from postrender.apps.template_lines import line_in_template
from postrender.kube.objects import Object
from postrender.messages import Location
from postrender.yamltext import Place, Source


class Origins:
    """Where nothing closer is known, it is the first line of Chart.yaml or of the kustomization."""

    def __init__(self, found: Found, rendered: Source | None = None) -> None:
        self._found = found
        self._at = found.location
        self._rendered = rendered
        self._written = cache(self._read_written)
        self._built = cache(self._read_built)
        self._template = cache(self._read_template)

    def attribute(self, at: Location) -> Location:
        file, line = at.file, at.line
        if file is None:
            is_chart = isinstance(self._found.app.settings, Helm)
            closer = self._in_chart(at) if is_chart else self._in_kustomization(at)
            file, line = closer or (self._at.file, self._at.line)
        return replace(at, file=file, line=line, app=self._at.app, application=self._at.application)

    def _in_chart(self, at: Location) -> tuple[str, int] | None:
        template = self._template(at.template or "")
        if template is None:
            return None
        kind = at.resource.kind if at.resource else ""
        return template.file or "", line_in_template(template.text, kind, at.field or "")

    def _read_template(self, name: str) -> Source | None:
        path = _template(self._found.app.folder, name.split("/")[1:])
        return None if path is None else read_leniently(path, shown(path))

    def _in_kustomization(self, at: Location) -> tuple[str, int] | None:
        """The resource or the patch that has most of the field. A resource wins a tie."""
        if at.resource is None:
            return None
        # The namespace may be the run's default, and not the object's own.
        by_name, name = self._built(at.resource.kind), at.resource.name
        built = by_name.get((at.resource.namespace, name)) or by_name.get((None, name))
        if built is None:
            return None
        target = _field(built.place, at.field or "")
        steps = target.path[len(built.place.path) :]
        traces = [_trace(each.place, built.place, steps) for each in self._makers_of(built)]
        if not traces:
            return None
        depth, _, place = max(traces, key=lambda trace: trace[:2])
        is_added_elsewhere = depth < len(steps)
        return None if is_added_elsewhere else (place.document.file or "", place.line)

    def _makers_of(self, built: Object) -> list[Object]:
        """A build may have given the name a prefix and a suffix. Where it is unclear, none."""
        resources = self._written("resource", built.kind)
        named = [each for each in resources if each.name and each.name in built.name]
        name = max((each.name for each in named), key=len, default=None)
        named = [each for each in named if each.name == name]
        if len(named) > 1:
            named = [each for each in named if each.namespace == built.namespace]
        if len(named) != 1:
            return []
        patches = self._written("patch", built.kind)
        return named + [each for each in patches if each.name in (name, built.name)]

    def _read_written(self, role: str, kind: str) -> list[Object]:
        paths = dict.fromkeys(use.path for use in self._found.uses if use.role == role)
        sources = (
            read_leniently(path, shown(path)) for path in paths if path and os.path.isfile(path)
        )
        return [found for source in sources for found in objects_of_kind(source, kind)]

    def _read_built(self, kind: str) -> dict[tuple[str | None, str], Object]:
        objects = list(objects_of_kind(self._rendered or Source(""), kind))
        return {(each.namespace, each.name): each for each in objects}


def _template(chart: Path, steps: list[str]) -> Path | None:
    """Helm names a subchart by its name or its alias. One in an archive has no file."""
    while steps[:1] == ["charts"] and len(steps) > 2:
        below = charts.subchart(chart, steps[1])
        for each in charts.dependencies(chart):
            if below is None and steps[1] in (each.name, each.alias):
                local = None if each.path is None else chart / each.path
                below = charts.subchart(chart, each.name) or local
        if below is None:
            return None
        chart, steps = below, steps[2:]
    path = chart.joinpath(*steps)
    return path if path.is_file() else None


def _field(place: Place, field: str) -> Place:
    """As much of the field as is there. A key can hold dots, so the data shows where it ends."""
    rest = "." + field
    while True:
        for step, spelling in _steps(place):
            if re.match(re.escape(spelling) + r"($|[.\[])", rest):
                place, rest = place / step, rest[len(spelling) :]
                break
        else:
            return place


def _steps(place: Place) -> Iterator[tuple[str | int, str]]:
    yield from ((key, f".{key}") for key in sorted(place.mapping, key=len, reverse=True))
    yield from ((index, f"[{index}]") for index in range(len(place.items)))


def _trace(written: Place, built: Place, steps: tuple[str | int, ...]) -> tuple[int, bool, Place]:
    """How far a source has the steps, whether it has the same value there, and where that is."""
    for depth, step in enumerate(steps):
        built = built / step
        below = written / step
        if isinstance(step, int) and (name := (built / "name").text):  # a patch reorders a list
            same = (item for item in written.items if (item / "name").text == name)
            below = next(same, written.next_item)
        if below.value is None and step not in written.mapping:
            return depth, False, written
        written = below
    return len(steps), written.value == built.value, written
