"""Running the rules on each app that the options name."""

import os
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from postrender.cli.options import Options
from postrender.cli.reading import read_inputs
from postrender.engine import Observer, Result, rewrite

Watching = TypeVar("Watching", bound=Observer)


def over_apps(
    options: Options,
    observer: Callable[[], Watching],
    *,
    checks: bool = False,
    wants_text: bool = True,
) -> tuple[Result, list[Watching]]:
    """The results as one, and a new observer for each app, once it has seen that app.

    The result of several apps has none of their text.
    """
    if is_one_stream(options):
        inputs = replace(read_inputs(options), checks=checks, wants_text=wants_text)
        watching = observer()
        return rewrite(inputs, watching), [watching]
    from postrender.cli.folders import Folders

    return Folders(options, checks=checks).run(observer)


def is_one_stream(options: Options) -> bool:
    """Pipes are, and so are files given with --file. A file given as an argument names its apps."""
    if any(map(os.path.isdir, options.files)):
        return False
    return not options.has_paths or any(map(is_pipe, options.files))


def is_pipe(path: str) -> bool:
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return path == "-" or is_special or path.startswith(("/dev/stdin", "/dev/fd/"))
