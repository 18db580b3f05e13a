"""Most of a run on a chart with CRDs checks their syntax, which a second core can do meanwhile."""

import os
from contextlib import suppress

from msgspec.structs import replace

from postrender.engine import Inputs, Result, rewrite
from postrender.engine.stream import is_bulky
from postrender.messages import Error
from postrender.yamltext import documents_in

_WORTH_A_FORK = 2**20  # characters


def rewrite_on_two_cores(inputs: Inputs) -> Result:
    """As `rewrite`. Unless the child vouches for the bulky documents, it all runs again here."""
    child = _start_checking(inputs)
    if child is None:
        return rewrite(inputs)
    trusted = [replace(source, bulk_is_checked=True) for source in inputs.sources]
    try:
        result = rewrite(replace(inputs, sources=trusted))
    except Error:
        if _succeeded(child):
            raise
    else:
        if _succeeded(child):
            return result
    return rewrite(inputs)


def _start_checking(inputs: Inputs) -> int | None:
    size = sum(len(source.text) for source in inputs.sources)
    if size < _WORTH_A_FORK or not hasattr(os, "fork"):
        return None
    try:
        child = os.fork()
    except OSError:
        return None
    if child:
        return child
    try:
        for source in inputs.sources:
            for document in filter(is_bulky, documents_in(source)):
                document.check()
        os._exit(0)
    finally:
        os._exit(1)


def _succeeded(child: int) -> bool:
    with suppress(ChildProcessError):  # where the caller ignores SIGCHLD
        return os.waitpid(child, 0)[1] == 0
    return False
