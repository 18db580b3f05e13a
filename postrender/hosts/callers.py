"""Which program runs us between two pipes, for a host that doesn't say."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct


class Caller(Struct, frozen=True):
    is_parent: bool  # else a wrapper stands between
    command_line: str = ""


def reader_of_output(program: re.Pattern[str]) -> Caller | None:
    """The program of that name, if it started us and reads our output."""
    with suppress(OSError):
        if all(stat.S_ISFIFO(os.fstat(descriptor).st_mode) for descriptor in (0, 1)):
            return _from_proc(program) if os.path.exists("/proc/self/exe") else _from_ps(program)
    return None


def _from_proc(program: re.Pattern[str]) -> Caller | None:
    for distance, process in enumerate(_ancestors()):
        name = os.path.basename(os.readlink(f"{process}/exe"))
        if program.fullmatch(name) and _holds(process, os.readlink("/proc/self/fd/1")):
            with open(f"{process}/cmdline", "rb") as arguments:
                return Caller(distance == 0, os.fsdecode(arguments.read()))
    return None


def _ancestors() -> Iterator[str]:
    process = os.getppid()
    while process:
        yield f"/proc/{process}"
        with open(f"/proc/{process}/stat", "rb") as status:
            process = int(status.read().rpartition(b")")[2].split()[1])


def _holds(process: str, pipe: str) -> bool:
    # One of its own three would only have been handed down, as Helm does to a plugin's command.
    for descriptor in set(os.listdir(f"{process}/fd")) - {"0", "1", "2"}:
        with suppress(FileNotFoundError):
            if os.readlink(f"{process}/fd/{descriptor}") == pipe:
                return True
    return False


def _from_ps(program: re.Pattern[str]) -> Caller | None:
    """Without /proc, as on macOS, the parent's name has to do."""
    import subprocess

    done = subprocess.run(["ps", "-o", "comm=", "-p", str(os.getppid())], capture_output=True)
    name = os.path.basename(os.fsdecode(done.stdout).strip())
    return Caller(is_parent=True) if program.fullmatch(name) else None
