"""A render that fails in a pipe leaves nothing to check, which must not look like a pass."""

import os

from msgspec.structs import replace

from postrender.cli.options import Options
from postrender.cli.reading import read_layers
from postrender.config import load
from postrender.engine import Result
from postrender.kube.kinds.surroundings import is_list
from postrender.kube.objects import objects_in
from postrender.messages import Finding, Location
from postrender.yamltext import Source, documents_in


def noting_empty_input(result: Result, options: Options, apps: int) -> Result:
    if result.files:  # one stream
        is_empty, file = not any(map(_holds_an_object, result.files)), result.files[0].file
    else:
        # A hook names files of every sort, so here only those with nothing in them count.
        is_empty, file = not apps and all(map(_has_no_bytes, options.files)), options.files[0]
    if not is_empty:
        return result
    at = Location(file=file)
    finding = Finding.at(at, "empty-input", "the input holds no object")
    if finding.code in load(read_layers(options), None, None).settings().ignore:
        return result
    return replace(result, findings=(finding, *result.findings))


def _has_no_bytes(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) == 0


def _holds_an_object(source: Source) -> bool:
    for document in documents_in(source):
        for found in objects_in(document, None):
            is_empty_list = is_list(found.kind) and "items" in found.place.mapping
            if not is_empty_list:
                return True
    return False
