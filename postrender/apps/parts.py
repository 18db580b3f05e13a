"""The files that each type of app is made of, found with no rendering."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from postrender.apps import charts, directory, kustomize
from postrender.apps.found import Found
from postrender.apps.kustomizations import Use, kustomization_in, use_of, uses_of
from postrender.apps.model import App, Directory, Helm, Kustomize
from postrender.apps.paths import real
from postrender.apps.repository import Repository
from postrender.messages import Error


def with_parts(app: App, below: Iterable[Path] = ()) -> Found:
    """`below` are the files below its folder, from which a directory app takes its own."""
    settings = app.settings
    names = [app.config_file, app.cluster_file]
    if isinstance(settings, Helm):
        names += (*settings.value_files, *settings.set_file.values())
    named = frozenset(map(app.resolve, filter(None, names)))
    if isinstance(settings, Helm):
        return Found(app, parts=named | charts.with_local_dependencies(app.folder))
    if isinstance(settings, Directory):
        wanted = directory.files(app.folder, settings, below)
        files = tuple(file for file in wanted if real(file) not in named)
        return Found(app, files, parts=named.union(map(real, files)))
    uses = _uses_with_settings(app, settings)
    # A base's folder is left out, as not every file in it is used.
    paths = (use.path for use in uses if use.role == "chart" or not os.path.isdir(use.path or ""))
    return Found(app, uses=uses, parts=named.union(map(real, filter(None, paths))))


def plain_app(folder: Path, files: list[Path]) -> Found:
    app = App(folder, Repository(folder), Directory())
    return Found(app, tuple(files), parts=frozenset(map(real, files)))


def known_uses(kustomization: Path, added: Collection[Use] = ()) -> tuple[Use, ...]:
    """As far as they can be read. Rendering goes through them again, and reports the rest."""
    uses: list[Use] = []
    try:
        for use in uses_of(kustomization, added):
            uses.append(use)
    except Error:
        # Whatever a broken one seems to name may be a patch, and must not pass for an object.
        broken = uses[-1].by
        with suppress(OSError):
            words = re.findall(r"[\w./-]+\.(?:ya?ml|json)", broken.read_text(errors="replace"))
            uses += (use_of("data", word, broken) for word in words)
    return tuple(uses)


def _uses_with_settings(app: App, settings: Kustomize) -> tuple[Use, ...]:
    file = kustomization_in(app.folder)
    assert file is not None
    paths = filter(None, (patch.path for patch in kustomize.patches(app, settings)))
    added = [use_of("resource", name, file) for name in kustomize.components(app, settings)]
    return known_uses(file, added + [use_of("patch", path, file) for path in paths])


class Users:
    """From a file to the apps that are made of it, or that it declares."""

    def __init__(self, apps: Iterable[Found]) -> None:
        self._by_part: dict[Path, list[Found]] = defaultdict(list)
        for found in apps:
            declared_in = [real(found.declared.file or "")] if found.declared else []
            for part in (*found.parts, *declared_in):
                self._by_part[part].append(found)

    def of(self, *files: Path) -> list[Found]:
        parts = dict.fromkeys(part for file in map(real, files) for part in (file, *file.parents))
        users = {found.key: found for part in parts for found in self._by_part.get(part, ())}
        return list(users.values())
