"""A chart's dependencies."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from postrender.apps.programs import helm_homes, output
from postrender.apps.repository import Repository
from postrender.files import read_source
from postrender.yamltext import Place, documents_in

CHART = "Chart.yaml"
_DECLARED = (CHART, "requirements.yaml")
_LOCKED = ("Chart.lock", "requirements.lock")


class Dependency(Struct, frozen=True):
    name: str
    repository: str

    @property
    def path(self) -> str | None:
        """Where it lies from the chart, if it is not published."""
        is_local = self.repository.startswith("file://")
        return self.repository.removeprefix("file://") if is_local else None


def dependencies(chart: Path, files: tuple[str, ...] = _DECLARED) -> Iterator[Dependency]:
    for name in files:
        if os.path.exists(chart / name):
            for document in documents_in(read_source(str(chart / name), name)):
                for entry in Place(document, ("dependencies",)).items:
                    yield Dependency((entry / "name").text or "", (entry / "repository").text or "")


def download_dependencies(chart: Path, repository: Repository, scratch: Path) -> None:
    """Into the chart's folder, as Argo CD does."""
    homes = helm_homes(scratch)
    needed = {each.repository: each.path for each in dependencies(chart, _DECLARED + _LOCKED)}
    for index, (url, path) in enumerate(needed.items()):
        if path is not None:
            repository.check_links(repository.confine(chart / path, url))
        elif url.startswith(("http://", "https://")):
            output(["helm", "repo", "add", "--", f"dependency-{index}", url], chart, homes)
    output(["helm", "dependency", "build"], chart, homes)
