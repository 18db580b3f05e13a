"""The engine's inputs for one app of a folder, and a run that can fail only that app."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from postrender.apps import directory
from postrender.apps.failures import failure
from postrender.apps.found import Found
from postrender.apps.manifests import is_own_text
from postrender.apps.model import Directory
from postrender.apps.origins import Origins
from postrender.apps.paths import real, shown
from postrender.engine import Inputs, Observer, Result, rewrite
from postrender.files import decode, read_layer, read_source
from postrender.kube.cluster_file import ClusterFile
from postrender.kube.objects import objects_in
from postrender.messages import Error, Finding
from postrender.yamltext import Source, documents_in

Watching = TypeVar("Watching", bound=Observer)


class Runner(Struct, frozen=True):
    """What all the apps share. `clusters` are the sources of the cluster file in `shared`."""

    shared: Inputs
    clusters: Sequence[Source]
    kube_version: str | None  # for charts, from wherever it is known

    def run(
        self, found: Found, observer: Callable[[], Watching], replaced: Mapping[Path, bytes] = {}
    ) -> tuple[Result, Watching]:
        """A plain manifest that is broken is an error in the result, and hides none beside it."""
        errors: list[Error] = []
        inputs = self.inputs(found, errors, replaced)
        watching = observer()
        try:
            result = rewrite(inputs, watching)
        except Error as error:
            sound = [each for each in inputs.sources if not found.files or _is_sound(each, errors)]
            if len(sound) == len(inputs.sources):
                error.at = inputs.attribute(error.at)
                raise
            watching = observer()
            result = rewrite(replace(inputs, sources=sound), watching)
        failures = tuple(failure(error, found.location) for error in errors)
        return replace(result, errors=result.errors + failures), watching

    def inputs(self, found: Found, errors: list[Error], replaced: Mapping[Path, bytes]) -> Inputs:
        inputs = self.settings(found)
        if isinstance(found.app.settings, Directory):
            sources = [_read(found, file, replaced, errors) for file in found.files]
            attribute = Origins(found).attribute
            return replace(inputs, sources=list(filter(None, sources)), attribute=attribute)
        rendered = self._render(found, inputs.namespace, replaced)
        return replace(inputs, sources=[rendered], attribute=Origins(found, rendered).attribute)

    def _render(
        self, found: Found, namespace: str | None, replaced: Mapping[Path, bytes]
    ) -> Source:
        from postrender.apps import offline

        # Given no namespace, Helm would take that of the user's current context.
        known = {"namespace": namespace or "default", "kube_version": self.kube_version}
        app = replace(found.app, destination=replace(found.app.destination, **known))
        return decode(offline.render(replace(found, app=app), replaced), None)

    def settings(self, found: Found) -> Inputs:
        """All but the manifests."""
        app, shared = found.app, self.shared
        layers = [read_layer(str(file), shown(file)) for file in found.transformers]
        clusters = app.clusters()
        return replace(
            shared,
            layers=[*shared.layers, *layers, *app.layers()],
            cluster_file=ClusterFile([*self.clusters, *clusters])
            if clusters
            else shared.cluster_file,
            namespace=app.destination.namespace or shared.namespace,
        )


def killed(found: Found) -> Finding:
    error = Error("past-limit", "its process was killed, perhaps for lack of memory")
    return failure(error, found.location)


def _read(
    found: Found, file: Path, replaced: Mapping[Path, bytes], errors: list[Error]
) -> Source | None:
    name = shown(file)
    try:
        if replaced and real(file) in replaced:
            return decode(replaced[real(file)], name)
        if not found.declared:
            return read_source(str(file), name)
        source = directory.manifests(file, name)
        return None if source is None or is_own_text(source) else source
    except Error as error:
        errors.append(error)
        return None


def _is_sound(source: Source, errors: list[Error]) -> bool:
    try:
        for document in documents_in(source):
            objects_in(document, None)
    except Error as error:
        errors.append(error)
        return False
    return True
