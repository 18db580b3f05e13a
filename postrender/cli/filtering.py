"""The filter itself, apart from the commands so that it can run without typer."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from postrender.cli.options import Options
from postrender.cli.sources import manifest_paths, read_sources, reads_standard_input
from postrender.files import decode, read_bytes
from postrender.hosts import helm
from postrender.yamltext import Source

if TYPE_CHECKING:
    from postrender.cli.answer import Answer
    from postrender.cli.crds import Parted

_LARGE = 2**20


def filter_stream(options: Options) -> "Answer":
    if not reads_standard_input(options):
        helm.refuse_unread_chart(options.files)
    stream = _read(options)
    # Only now, so that the second core checks any CRDs while the rules load.
    from postrender.cli.answer import Answer, manifests
    from postrender.cli.reading import read_settings

    settings = read_settings(options)
    if not isinstance(stream, list):
        if rewritten := stream.rewrite(settings):
            return Answer(*rewritten, is_deployed=True)
        stream = [decode(stream.data, stream.file)]
    # Only the intended bytes change, so one file in UTF-16 stays in UTF-16.
    encoding = stream[0].encoding if len(stream) == 1 else "utf-8"
    return manifests(replace(settings, sources=stream), encoding)


def _read(options: Options) -> "list[Source] | Parted":
    path, *others = manifest_paths(options)
    if others:
        return read_sources(options)
    data, file = read_bytes(path)
    if len(data) < _LARGE:
        return [decode(data, file)]
    from postrender.cli.crds import parted

    return parted(data, file) or [decode(data, file)]
