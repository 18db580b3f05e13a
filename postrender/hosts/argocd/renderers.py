"""Rendering in the sidecar's own copy of the repository, which may be written to."""

from collections.abc import Container
from pathlib import Path
from tempfile import TemporaryDirectory

from postrender.apps import charts, directory, helm, kustomize
from postrender.apps.kustomizations import kustomization_in, uses_of
from postrender.apps.model import App, Directory, Helm, Kustomize
from postrender.files import decode
from postrender.messages import Error
from postrender.yamltext import Source


def render(app: App, leaving_out: Container[Path]) -> list[Source]:
    if isinstance(app.settings, Helm):
        return [decode(_chart(app, app.settings), None)]
    if isinstance(app.settings, Kustomize):
        return [decode(_kustomization(app, app.settings), None)]
    return _directory(app, app.settings, leaving_out)


def _chart(app: App, settings: Helm) -> bytes:
    with TemporaryDirectory(prefix="postrender-") as name:
        scratch = Path(name)
        try:
            return helm.template(app, settings, app.folder, scratch)
        except Error as failure:
            if not charts.lacks_a_dependency(failure):
                raise
        charts.download_dependencies(app.folder, app.repository, scratch)
        return helm.template(app, settings, app.folder, scratch)


def _kustomization(app: App, settings: Kustomize) -> bytes:
    options = kustomize.build_options()
    file = kustomization_in(app.folder)
    assert file is not None
    original = file.read_bytes()
    try:
        kustomize.edit(app, settings, app.folder)
        if not any("LoadRestrictionsNone" in option for option in options):
            _confine(app, file)
        return kustomize.build(app, settings, app.folder, options)
    finally:
        if file.read_bytes() != original:  # someone may be trying this in a real checkout
            file.write_bytes(original)


def _confine(app: App, kustomization: Path) -> None:
    """Kustomize limits the files that a kustomization names, but not its bases."""
    for use in uses_of(kustomization):
        if use.path:
            app.repository.confine(use.path, use.name)


def _directory(app: App, settings: Directory, leaving_out: Container[Path]) -> list[Source]:
    sources = []
    below = app.folder.rglob("*") if settings.recurse else app.folder.iterdir()
    for path in directory.files(app.folder, settings, below):
        name = str(path.relative_to(app.folder))
        if path.resolve() not in leaving_out and (source := directory.manifests(path, name)):
            sources.append(Source(source.text.removeprefix("\ufeff"), name))
    # Argo CD reads a plugin's output as YAML. Only joining respells JSON as that.
    is_lone_json = len(sources) == 1 and sources[0].text.lstrip().startswith("{")
    return [Source(""), *sources] if is_lone_json else sources
