"""The file that --report names."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from postrender import files
from postrender.cli.options import Options
from postrender.messages import Error, Location

if TYPE_CHECKING:
    from postrender.engine import Result


def report_path(options: Options) -> str | None:
    """Where the report goes, unless it would destroy something there."""
    path = options.report
    if path == "-":
        remedy = "Give it a file, or /dev/stderr; `check --format json` prints the same"
        raise Error("bad-usage", "--report can't go to standard output", remedy)
    if path and not files.is_stream(path) and _is_in_use(path, options):
        message = "the report would overwrite an input or the output"
        raise Error("bad-usage", message, "Give --report a path of its own", Location(file=path))
    return path


def write_report(path: str | None, result: "Result") -> None:
    if path:
        from postrender.reports import as_json

        # A container may be given just this one file to write to.
        files.replace(path, as_json.report(result).encode(), or_overwrite=True)


def report_error(path: str | None, error: Error) -> None:
    from postrender.engine import Result

    write_report(path, Result(errors=(error.finding(),)))


def _is_in_use(path: str, options: Options) -> bool:
    inputs = (*options.files, *options.configs, *options.clusters, options.transformer or "")
    others: list[int | str] = [0, 1, *inputs]
    for other in others:
        with suppress(OSError):
            if os.path.samefile(path, other) or _is_source_in(other, path):
                return True
    return False


def _is_source_in(folder: int | str, path: str) -> bool:
    """Any file there may be part of an app, but for an earlier report."""
    if not (isinstance(folder, str) and os.path.isdir(folder)):
        return False
    if not os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), "")):
        return False
    with open(path, "rb") as file:
        start = b"".join(file.read(64).split())
    return bool(start) and not start.startswith(b'{"changes":')
