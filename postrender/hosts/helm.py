"""What Helm needs of a post-renderer. Helm 4 runs it as a plugin; Helm 3 just runs the executable.

Helm takes the reply as the whole release, and deletes every object that is not in it.
"""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from postrender.messages import Error

if TYPE_CHECKING:
    from postrender.hosts.callers import Caller

_NOTHING = "# postrender: the chart rendered no objects\n"


def reply(text: str) -> str:
    """Helm 4 refuses an empty reply, even to an empty input."""
    return _NOTHING if _runs_as_plugin() and not text.strip() else text


def show_on_terminal(lines: str) -> None:
    """Helm 4 discards stderr, even on failure."""
    if _runs_as_plugin() and not os.isatty(2):
        with (
            suppress(OSError),
            open("/dev/tty", "w", encoding="utf-8", errors="replace") as terminal,
        ):
            terminal.write(lines)


def refuse_report() -> None:
    """For output that is no manifest."""
    if _runs_as_plugin() or _helm_3():
        message = "Helm would take this command's output for the whole release"
        remedy = "Give a post-renderer no command; for a report, pipe in `helm template`"
        raise Error("bad-usage", message, remedy)


def refuse_unread_chart(files: Sequence[str]) -> None:
    """For manifests that were read from files. A wrapper may have saved the chart in one."""
    if not _runs_as_plugin():
        helm = _helm_3()
        # A wrapper that names the files itself may yet pass the chart on.
        if not helm or not (helm.is_parent or any(name in helm.command_line for name in files)):
            return
    if _input_is_waiting():
        message = "with --file the chart is not read, so Helm would delete its objects"
        raise Error("bad-usage", message, "Drop --file, or add --file=- to keep the chart too")


def _runs_as_plugin() -> bool:
    # Other Helm plugins pass their own name on to the programs that they run.
    return os.environ.get("HELM_PLUGIN_NAME") == "postrender"


def _helm_3() -> "Caller | None":
    """It sets no variable, so it is known only by its process."""
    from postrender.hosts.callers import reader_of_output

    return reader_of_output(re.compile(r"(terraform-provider-)?helm([-_.]?v?\d.*)?"))


def _input_is_waiting() -> bool:
    """It takes nothing from the pipe. Helm either writes to it or closes it, so the wait ends."""
    from fcntl import ioctl
    from select import select
    from termios import FIONREAD

    try:
        select([0], [], [])
        return int.from_bytes(ioctl(0, FIONREAD, bytes(4)), sys.byteorder) > 0
    except OSError:
        return False
