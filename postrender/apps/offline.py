"""Rendering an app of a user's tree: nothing is written there, and nothing is fetched."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from postrender.apps import charts, helm, kustomize
from postrender.apps.found import Found
from postrender.apps.kustomizations import Use, uses_of
from postrender.apps.model import App, Helm, Kustomize
from postrender.apps.paths import real, shown
from postrender.messages import Error, Location

_NO_CHANGE = b"apiVersion: builtin\nkind: AnnotationsTransformer\nmetadata: {name: none-%d}\n"


def render(found: Found, replaced: Mapping[Path, bytes]) -> bytes:
    """A chart or a kustomization, as if the files with those real paths had those contents."""
    app = found.app
    with TemporaryDirectory(prefix="postrender-") as name:
        scratch = real(name)
        try:
            if isinstance(app.settings, Helm):
                return _chart(app, app.settings, scratch)
            assert isinstance(app.settings, Kustomize)
            return _kustomization(found, app.settings, replaced, scratch)
        except Error as error:
            error.message = error.message.replace(str(scratch), "")
            raise


def _chart(app: App, settings: Helm, scratch: Path) -> bytes:
    if charts.fetches_a_schema(app.folder):
        settings = replace(settings, skip_schema_validation=True)
    try:
        return helm.template(app, settings, app.folder, scratch)
    except Error as failure:
        if not charts.lacks_a_dependency(failure):
            raise
    copy = scratch / "chart"
    _copy_with_dependencies(app.folder, copy, ())
    if charts.fetches_a_schema(copy):
        settings = replace(settings, skip_schema_validation=True)
    return helm.template(app, settings, copy, scratch)


def _copy_with_dependencies(chart: Path, copy: Path, dependents: tuple[Path, ...]) -> None:
    shutil.copytree(
        chart, copy, ignore=shutil.ignore_patterns(".git"), copy_function=shutil.copyfile
    )
    missing = []
    for each in charts.dependencies(chart):
        if charts.subchart(copy, each.name) or any(copy.glob(f"charts/{each.name}-[v0-9]*.tgz")):
            continue
        source = None if each.path is None else real(chart / each.path)
        if source and source not in dependents and os.path.isfile(source / charts.CHART):
            _copy_with_dependencies(source, copy / "charts" / source.name, (*dependents, chart))
        else:
            missing.append(each.name)
    if missing and not dependents:  # Helm asks only for the top chart's
        message = f"charts/ lacks {', '.join(dict.fromkeys(missing))}, and nothing is downloaded"
        raise Error("render-failed", message, f"Run `helm dependency build {shown(chart)}` first")


def _kustomization(
    found: Found, settings: Kustomize, replaced: Mapping[Path, bytes], scratch: Path
) -> bytes:
    app, file = found.app, found.uses[0].by
    # The search passed over a file that it couldn't read. Here that is an error.
    uses = list(uses_of(file, found.uses[1:]))
    for use in uses:
        _refuse_fetching(use)
    # Flux builds so, and Argo CD's options are not known here.
    options = ["--load-restrictor=LoadRestrictionsNone", *kustomize.build_options()]
    if any(use.role == "chart" for use in uses):
        options.append("--enable-helm")
    left_out = {real(path): _NO_CHANGE % n for n, path in enumerate(found.transformers)}
    folder = app.folder
    if replaced or left_out or kustomize.has_edits(app, settings):
        for use in uses:
            _mirror(use, {**left_out, **replaced}, scratch)
        folder = _within(scratch, app.folder)
        kustomize.edit(app, settings, folder)
    return kustomize.build(app, settings, folder, options)


def _refuse_fetching(use: Use) -> None:
    remedy = "Keep a copy in the repository, or pipe in the output of `kustomize build`"
    if use.path is None:
        # An address can hold a password.
        message = f"`{use.name.rpartition('@')[2].partition('?')[0]}` is remote"
    elif use.role == "chart" and not os.path.isfile(use.path / charts.CHART):
        message = f"the chart `{use.path.name}` is not in {shown(use.path.parent)}"
    elif use.role == "chart" and charts.fetches_a_schema(use.path):
        message = f"the schema of the chart `{use.path.name}` is remote"
    else:
        return
    at = Location(file=shown(use.by), line=_line_of(use))
    raise Error("render-failed", f"{message}, and nothing is downloaded", remedy, at)


def _line_of(use: Use) -> int:
    name = use.name if use.path is None else use.path.name
    before, is_there, _ = use.by.read_bytes().partition(name.encode())
    return before.count(b"\n") + 1 if is_there else 1


def _mirror(use: Use, replaced: Mapping[Path, bytes], scratch: Path) -> None:
    """Give it the same path below `scratch`."""
    assert use.path is not None
    copy, original = _within(scratch, use.path), real(use.path)
    if os.path.isabs(use.name):
        raise Error("render-failed", f"`{use.name}` is an absolute path", "Make it relative")
    if os.path.lexists(copy) or not os.path.exists(original):
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    if original in replaced:
        copy.write_bytes(replaced[original])
    elif original.is_file():
        shutil.copy(original, copy)
        copy.chmod(copy.stat().st_mode | 0o200)
    elif use.role == "chart":
        shutil.copytree(original, copy)
    elif original != use.path:
        copy.symlink_to(_within(scratch, original))


def _within(scratch: Path, path: Path) -> Path:
    return scratch / path.relative_to(path.anchor)
