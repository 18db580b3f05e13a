"""From the paths that a user gives to their apps."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from tempfile import gettempdir

from msgspec import Struct
from msgspec.structs import replace

from postrender.apps.charts import CHART
from postrender.apps.found import Found
from postrender.apps.kustomizations import kustomization_in
from postrender.apps.manifests import read_manifests
from postrender.apps.parts import Users, plain_app
from postrender.apps.paths import real, shown
from postrender.apps.survey import Survey
from postrender.apps.walking import git_root
from postrender.messages import Error, Finding, Location


class Selection(Struct, frozen=True):
    apps: list[Found]
    errors: list[Finding]
    # The files that were named and belong to no app.
    passed_over: list[str]


class Search:
    """Each folder is surveyed once. `leaving_out` are the run's own configs and cluster files."""

    def __init__(self, leaving_out: Iterable[str]) -> None:
        self._leaving_out = set(map(real, leaving_out))
        self._surveys: dict[Path, Survey] = {}

    def select(self, paths: Collection[str]) -> Selection:
        """A folder gives the apps in it. A file gives the apps that use it, wherever they are."""
        for path in paths:
            if not os.path.lexists(path):
                raise Error("io", "there is no such file or folder", at=Location(file=path))
        folders = {_whole_chart(real(path)) for path in paths if os.path.isdir(path)}
        selection = Selection([], [], [])
        for folder in sorted(folders):
            if not self._is_covered(folder, folders):
                self._add_folder(folder, selection)
        named = [Path(real(Path(p).parent), Path(p).name) for p in paths if not os.path.isdir(p)]
        self._add_files(named, selection)
        by_key = {found.key: found for found in selection.apps}
        return replace(selection, apps=[by_key[key] for key in sorted(by_key)])

    def survey(self, top: Path) -> Survey:
        if top not in self._surveys:
            self._surveys[top] = Survey(top, self._leaving_out)
        return self._surveys[top]

    def _is_covered(self, folder: Path, folders: set[Path]) -> bool:
        """Whether the search of a folder above it has been through it."""
        surveys = map(self.survey, folders.intersection(folder.parents))
        return any(folder in file.parents for survey in surveys for file in survey.files)

    def _add_folder(self, folder: Path, selection: Selection) -> None:
        survey = self.survey(folder)
        selection.apps.extend(survey.apps)
        selection.errors.extend(survey.errors)
        if not (survey.apps or survey.errors):
            at = Location(file=shown(folder), app=shown(folder))
            message = "it holds no chart, kustomization or manifest"
            selection.errors.append(Finding.at(at, "no-app", message))

    def _add_files(self, files: list[Path], selection: Selection) -> None:
        """Of a folder's plain manifests, only those that are named are taken."""
        selected = Users(selection.apps)
        plain: dict[Path, list[Path]] = defaultdict(list)
        for file in sorted(set(files)):
            if selected.of(file) or real(file) in self._leaving_out:
                continue
            top = tree_of(file.parent)
            survey = self.survey(top) if top else None
            users = survey.users.of(file) if survey else []
            failed = [each for each in survey.errors if each.file == shown(file)] if survey else []
            whole = [each for each in users if each.declared or not each.files]
            selection.apps.extend(whole)
            selection.errors.extend(failed)
            is_free = survey is None or survey.is_free(file)
            if len(whole) < len(users) or (is_free and _holds_manifests(file)):
                plain[file.parent].append(file)
            elif not (users or failed):
                selection.passed_over.append(shown(file))
        selection.apps.extend(plain_app(folder, own) for folder, own in plain.items())


def tree_of(folder: Path) -> Path | None:
    """The folder in which to look for the apps that use a file of this one."""
    if root := git_root(folder):
        return root
    lineage = (folder, *folder.parents)
    tops = [each for each in lineage if os.path.isfile(each / CHART) or kustomization_in(each)]
    here, too_wide = Path.cwd(), (lineage[-1], real(gettempdir()), real(os.path.expanduser("~")))
    if here in lineage and here not in too_wide:
        tops.append(here)
    return min(tops, default=None)


def _whole_chart(folder: Path) -> Path:
    """Templates mean nothing without their chart."""
    for each in (folder, *folder.parents):
        if each.name == "templates" and os.path.isfile(each.parent / CHART):
            return each.parent
    return folder


def _holds_manifests(file: Path) -> bool:
    try:
        return read_manifests(file) is not None
    except Error:
        return True  # its app will fail, and say why
