"""What comes of a run: plain data, which can cross a process."""

from msgspec import Struct

from postrender.messages import Change, Finding, Location, Note
from postrender.yamltext import Source


class Result(Struct, frozen=True):
    """The rewritten text, what was changed in it, and what was found."""

    text: str = ""
    changes: tuple[Change, ...] = ()
    findings: tuple[Finding, ...] = ()
    # Why a rule passed a pod over.
    notes: tuple[Note, ...] = ()
    # Each source as rewritten. `text` is these as one stream.
    files: tuple[Source, ...] = ()
    # Where the overrides that matched nothing stand in the config.
    idle_overrides: tuple[Location, ...] = ()
    # Of the apps that failed, in a result that sums up several.
    errors: tuple[Finding, ...] = ()
