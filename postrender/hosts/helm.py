"""What Helm 4 needs of a post-renderer. Helm 3 just runs the executable."""

import os
from contextlib import suppress

_NOTHING = "# postrender: the chart rendered no objects\n"


def _is_caller() -> bool:
    # Other Helm plugins pass their own name on to the programs that they run.
    return os.environ.get("HELM_PLUGIN_NAME") == "postrender"


def reply(text: str) -> str:
    """Helm 4 refuses an empty reply, even to an empty input."""
    return _NOTHING if _is_caller() and not text.strip() else text


def show_on_terminal(lines: str) -> None:
    """Helm 4 discards stderr, even on failure."""
    if _is_caller() and not os.isatty(2):
        with (
            suppress(OSError),
            open("/dev/tty", "w", encoding="utf-8", errors="replace") as terminal,
        ):
            terminal.write(lines)
