"""The apps among a folder's files. Each file belongs to the first of these that has it:

an Application's source, a kustomization, a chart, and last the plain manifests of its folder.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from postrender.apps import applications, charts, directory, kustomize
from postrender.apps.applications import Declared
from postrender.apps.found import Found, failure
from postrender.apps.kustomizations import KUSTOMIZATIONS, Use, kustomization_in, use_of, uses_of
from postrender.apps.manifests import identities, is_buildable, is_flux, read_manifests
from postrender.apps.model import App, Destination, Directory, Helm, Kustomize, Settings
from postrender.apps.paths import real
from postrender.apps.repository import Repository
from postrender.apps.walking import git_root, walk
from postrender.messages import Error, Finding

_CHARTS_OWN = ("templates", "charts", "crds")


class Survey:
    """`taken` has the real paths of the files that are no plain manifests, whatever they hold."""

    def __init__(self, top: Path, leaving_out: Collection[Path]) -> None:
        listing = walk(top)
        self.apps: list[Found] = []
        self.errors: list[Finding] = [error.finding() for error in listing.unreadable]
        self.taken = set(leaving_out)
        self.files = listing.files
        self._top = top
        self._charts = {file.parent for file in self.files if file.name == charts.CHART}
        self._rendered: set[Path] = set()  # folders that another app covers
        self._below: dict[Path, list[Path]] = defaultdict(list)

        files = [file for file in self.files if not self._is_a_charts_own(file)]
        kustomizations = {file: self._uses(file) for file in files if _is_kustomization(file)}
        self._take_patches(kustomizations)
        declared: list[Declared] = []
        manifests = [file for file in files if self._read(file, declared)]
        self._add_applications(applications.of_this_repository(declared))
        self._add_kustomizations(kustomizations)
        self._add_charts({file.parent for file in files} & self._charts)
        self._add_plain(manifests, kustomizations)

    def is_in_a_chart(self, path: Path) -> bool:
        return bool(self._charts) and not self._charts.isdisjoint(path.parents)

    def _is_a_charts_own(self, file: Path) -> bool:
        folders = file.parents if self._charts else ()
        return any(each.name in _CHARTS_OWN and each.parent in self._charts for each in folders)

    def _take_patches(self, kustomizations: dict[Path, tuple[Use, ...]]) -> None:
        """A kustomization above the top may have its patches below it."""
        above = [self._uses(file) for file in map(kustomization_in, self._top.parents) if file]
        for uses in (*kustomizations.values(), *above):
            self.taken.update(real(use.path) for use in uses if use.path and use.role != "resource")

    def _read(self, file: Path, declared: list[Declared]) -> bool:
        """Whether it holds manifests. Its Applications are added to the list."""
        if file.suffix not in directory.SUFFIXES or real(file) in self.taken:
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

    def _add_applications(self, declared: list[Declared]) -> None:
        for each in declared:
            self._rendered.add(each.folder)
            try:
                found = self._found(applications.app_of(each))
            except Error as error:
                self.errors.append(failure(error, each.location))
                continue
            parts = found.parts | {real(each.file)}
            self.apps.append(replace(found, parts=parts, declared=each.location))

    def _add_kustomizations(self, kustomizations: dict[Path, tuple[Use, ...]]) -> None:
        bases = {
            use.by for uses in kustomizations.values() for use in uses[1:] if use.by != uses[0].by
        }
        # The bases come last. One that no app has reached by then is a part of a cycle.
        for file in sorted(kustomizations, key=lambda file: file in bases):
            if file.parent not in self._rendered and is_buildable(file):
                self.apps.append(self._found(self._app(file.parent, Kustomize())))
        for uses in kustomizations.values():
            self.taken.update(real(use.path) for use in uses if use.path)

    def _add_charts(self, folders: set[Path]) -> None:
        subcharts = {path for folder in self._charts for path in charts.local_dependencies(folder)}
        for folder in folders - subcharts - self._rendered:
            if charts.field_of(folder, "type") != "library":
                self.apps.append(self._found(self._app(folder, Helm())))

    def _add_plain(self, files: list[Path], kustomizations: dict[Path, tuple[Use, ...]]) -> None:
        by_folder = defaultdict(list)
        for file in files:
            if real(file) not in self.taken and not self.is_in_a_chart(file):
                by_folder[file.parent].append(file)
        for folder, own in by_folder.items():
            if beside := kustomizations.get(kustomization_in(folder) or folder):
                own = _without_stale_patches(own, beside)
            if own:
                self.apps.append(plain_app(folder, own))

    def _app(self, folder: Path, settings: Settings) -> App:
        release = re.sub("[^a-z0-9]+", "-", folder.name.lower())[:53].strip("-")
        return App(
            folder, Repository(git_root(folder) or self._top), settings, Destination(release)
        )

    def _found(self, app: App) -> Found:
        """With the files that it is made of, which are taken by that."""
        files: tuple[Path, ...] = ()
        uses: tuple[Use, ...] = ()
        parts = set(_named_files(app))
        self.taken |= parts
        if isinstance(app.settings, Directory):
            files = self._files_of(app, app.settings, parts)
        elif isinstance(app.settings, Helm):
            parts |= {app.folder, *charts.local_dependencies(app.folder)}
        else:
            uses = self._uses_with_settings(app, app.settings)
        parts |= {real(file) for file in files}
        for use in uses:
            if use.path and use.role in ("kustomization", "chart"):
                self._rendered.add(use.by.parent if use.role == "kustomization" else real(use.path))
            if use.path and (use.role == "chart" or not use.path.is_dir()):
                parts.add(real(use.path))
        self.taken |= parts
        return Found(app, files, uses, frozenset(parts))

    def _uses(self, kustomization: Path, added: Collection[Use] = ()) -> tuple[Use, ...]:
        """As far as they can be read. Rendering goes through them again, and reports the rest."""
        uses = []
        try:
            for use in uses_of(kustomization, added):
                uses.append(use)
        except Error:
            # Any file beside an unreadable one may be its patch.
            self.taken.update(map(real, self._files_below(uses[-1].by.parent)))
        return tuple(uses)

    def _uses_with_settings(self, app: App, settings: Kustomize) -> tuple[Use, ...]:
        file = kustomization_in(app.folder)
        assert file is not None
        paths = filter(None, (patch.path for patch in kustomize.patches(app, settings)))
        added = [use_of("resource", name, file) for name in kustomize.components(app, settings)]
        return self._uses(file, added + [use_of("patch", path, file) for path in paths])

    def _files_of(self, app: App, settings: Directory, named: set[Path]) -> tuple[Path, ...]:
        below = self._files_below(app.folder)
        # What the Application leaves out on purpose is no app of its own either.
        self.taken.update(
            map(real, directory.files(app.folder, replace(settings, exclude=""), below))
        )
        self.taken.update(real(file) for file in below if file.parent == app.folder)
        files = directory.files(app.folder, settings, below)
        return tuple(file for file in files if real(file) not in named)

    def _files_below(self, folder: Path) -> list[Path]:
        if not self._below:
            for file in self.files:
                for parent in file.parents:
                    self._below[parent].append(file)
        is_listed = folder.is_relative_to(self._top) and folder in self._below
        return self._below[folder] if is_listed else walk(folder).files


def plain_app(folder: Path, files: list[Path]) -> Found:
    app = App(folder, Repository(folder), Directory())
    return Found(app, tuple(files), parts=frozenset(map(real, files)))


def _is_kustomization(file: Path) -> bool:
    return file.name in KUSTOMIZATIONS and not is_flux(file)


def _named_files(app: App) -> Iterator[Path]:
    names = [app.config_file, app.cluster_file]
    if isinstance(app.settings, Helm):
        names += (*app.settings.value_files, *app.settings.set_file.values())
    return map(app.resolve, filter(None, names))


def _without_stale_patches(files: list[Path], uses: tuple[Use, ...]) -> list[Path]:
    """A file that its folder's kustomization leaves out, and that repeats one of its objects."""
    resources = [use.path for use in uses if use.path and use.role == "resource"]
    built = {identity for path in resources if path.is_file() for identity in identities(path)}
    return [file for file in files if built.isdisjoint(identities(file))]
