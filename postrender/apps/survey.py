"""The apps among a folder's files.

A file belongs to the first of these that has it: an Application's source, a kustomization, a chart,
and last the plain manifests of its folder.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from postrender.apps import applications, charts, directory
from postrender.apps.applications import Declared
from postrender.apps.failures import attempt
from postrender.apps.found import Found
from postrender.apps.kustomizations import KUSTOMIZATIONS, Use, kustomization_in
from postrender.apps.manifests import identities, is_buildable, is_flux, read_manifests
from postrender.apps.model import App, Destination, Directory, Helm, Kustomize, Settings
from postrender.apps.parts import Users, known_uses, plain_app, with_parts
from postrender.apps.paths import real
from postrender.apps.repository import Repository
from postrender.apps.walking import git_root, walk
from postrender.messages import Error, Finding

_CHARTS_OWN = ("templates", "charts", "crds")


class Survey:
    def __init__(self, top: Path, leaving_out: Collection[Path]) -> None:
        listing = walk(top)
        self.files = listing.files
        self.apps: list[Found] = []
        self.errors = [error.finding() for error in listing.unreadable]
        self._top = top
        # Real paths: of what an app is made of, and of files that only look like manifests.
        self._taken = set(leaving_out)
        self._rendered: set[Path] = set()  # it has each folder that an app renders
        self._charts = {file.parent for file in self.files if file.name == charts.CHART}
        files = [file for file in self.files if not self._is_a_charts_own(file)]
        self._uses = {file: known_uses(file) for file in files if _is_kustomization(file)}

        self._take_patches()
        declared: list[Declared] = []
        manifests = [file for file in files if self._read(file, declared)]
        for each in applications.of_this_repository(declared):
            self._add_application(each)
        self._add_kustomizations()
        self._add_charts(self._charts.intersection(file.parent for file in files))
        self._add_plain(manifests)

    @cached_property
    def users(self) -> Users:
        return Users(self.apps)

    def is_free(self, file: Path) -> bool:
        """Whether it may be a plain manifest that no app has yet."""
        is_in_a_chart = bool(self._charts) and not self._charts.isdisjoint(file.parents)
        return real(file) not in self._taken and not is_in_a_chart

    def _is_a_charts_own(self, file: Path) -> bool:
        folders = file.parents if self._charts else ()
        return any(each.name in _CHARTS_OWN and each.parent in self._charts for each in folders)

    def _take_patches(self) -> None:
        """A kustomization above the top may have its patches below it."""
        above = map(known_uses, filter(None, map(kustomization_in, self._top.parents)))
        for uses in (*self._uses.values(), *above):
            paths = (use.path for use in uses if use.role in ("patch", "plugin", "data"))
            self._taken.update(map(real, filter(None, paths)))

    def _read(self, file: Path, declared: list[Declared]) -> bool:
        """Whether it holds manifests. Its Applications are added to the list."""
        if file.suffix not in directory.SUFFIXES or file in self._uses or real(file) in self._taken:
            return False
        try:
            source = read_manifests(file)
        except Error:
            return True  # its app will fail, and say why
        if source:
            declared += applications.declared_in(source, file, self._roots_for(file))
        return bool(source)

    def _roots_for(self, file: Path) -> Iterator[Path]:
        """Where an Application's path may start. Outside git, nothing marks the root."""
        if root := git_root(file.parent):
            yield root
        yield self._top
        yield from (folder for folder in file.parents if self._top in folder.parents)
        if not root and Path.cwd() in self._top.parents:
            yield Path.cwd()

    def _add_application(self, declared: Declared) -> None:
        # Its path is no app of its own, even if its settings are wrong.
        folder, below = declared.folder, self._files_below(declared.folder)
        self._rendered.add(folder)
        self._taken.update(real(file) for file in below if file.parent == folder)
        found = attempt(declared.location, partial(_deployed_by, declared, below))
        if isinstance(found, Finding):
            self.errors.append(found)
            return
        self._add(found)
        if isinstance(settings := found.app.settings, Directory):  # nor is what it excludes
            included = directory.files(folder, replace(settings, exclude=""), below)
            self._taken.update(map(real, included))

    def _add_kustomizations(self) -> None:
        bases = {use.by for file, uses in self._uses.items() for use in uses if use.by != file}
        # The bases come last. One that no app has reached by then is a part of a cycle.
        for file in sorted(self._uses, key=bases.__contains__):
            is_rendered = file.parent in self._rendered
            if not is_rendered and file == kustomization_in(file.parent) and is_buildable(file):
                self._add_folder(file.parent, Kustomize())
        for uses in self._uses.values():
            self._taken.update(real(use.path) for use in uses if use.path)

    def _add_charts(self, folders: set[Path]) -> None:
        needs = {folder: charts.with_local_dependencies(folder) for folder in folders}
        subcharts = {each for folder in folders for each in needs[folder] if each != folder}
        for folder in sorted(folders, key=lambda folder: (folder in subcharts, folder)):
            is_rendered = folder in self._rendered
            if not is_rendered and charts.field_of(folder, "type") != "library":
                self._add_folder(folder, Helm())

    def _add_plain(self, files: list[Path]) -> None:
        by_folder = defaultdict(list)
        for file in filter(self.is_free, files):
            by_folder[file.parent].append(file)
        beside = {file.parent: uses for file, uses in self._uses.items()}
        for folder, own in by_folder.items():
            if folder in beside:
                own = _without_stale_patches(own, beside[folder])
            if own:
                self._add(plain_app(folder, own))

    def _add_folder(self, folder: Path, settings: Settings) -> None:
        release = re.sub(r"[^a-z0-9.]+", "-", folder.name.lower())[:53].strip("-.")
        self._add(with_parts(App(folder, Repository(self._top), settings, Destination(release))))

    def _add(self, found: Found) -> None:
        self.apps.append(found)
        self._taken |= found.parts
        self._rendered |= found.parts.union(use.by.parent for use in found.uses)

    def _files_below(self, folder: Path) -> list[Path]:
        return self._by_ancestor.get(folder) or walk(folder).files

    @cached_property
    def _by_ancestor(self) -> dict[Path, list[Path]]:
        below = defaultdict(list)
        for file in self.files:
            for folder in file.parents[: len(file.parts) - len(self._top.parts)]:
                below[folder].append(file)
        return below


def _deployed_by(declared: Declared, below: list[Path]) -> Found:
    found = with_parts(applications.app_of(declared), below)
    return replace(found, declared=declared.location)


def _is_kustomization(file: Path) -> bool:
    return file.name in KUSTOMIZATIONS and not is_flux(file)


def _without_stale_patches(files: list[Path], uses: tuple[Use, ...]) -> list[Path]:
    """A file that its folder's kustomization leaves out, and that repeats one of its objects."""
    resources = [use.path for use in uses if use.path and use.role == "resource"]
    built = {each for path in resources if os.path.isfile(path) for each in identities(path)}
    return [file for file in files if built.isdisjoint(identities(file))]
