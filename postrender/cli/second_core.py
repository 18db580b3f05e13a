"""A test of many items, which a second core starts on at once and this one joins when it can."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")

_BATCHES = 256  # each is one byte in a pipe, which only one of the two processes can take


def start_testing(holds: Callable[[Item], bool], items: Sequence[Item]) -> Callable[[], bool]:
    """Gives a function that does what is left, and says whether all items are known to pass."""
    waiting, writer = os.pipe()
    os.write(writer, bytes(range(min(len(items), _BATCHES))))
    os.close(writer)

    def test_what_is_left() -> bool:
        while batch := os.read(waiting, 1):
            if not all(map(holds, items[batch[0] :: _BATCHES])):
                return False
        return True

    child = _forked(test_what_is_left)
    return lambda: test_what_is_left() and (child is None or _succeeded(child))


def _forked(task: Callable[[], bool]) -> int | None:
    try:
        child = os.fork()
    except (AttributeError, OSError):  # not on this platform, or not now
        return None
    if child:
        return child
    try:
        os._exit(0 if task() else 1)
    finally:
        os._exit(1)


def _succeeded(child: int) -> bool:
    with suppress(ChildProcessError):  # where the caller ignores SIGCHLD
        return os.waitpid(child, 0)[1] == 0
    return False
