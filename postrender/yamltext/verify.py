"""The read-back check: whether an edited text means what the edits intended."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from yaml import YAMLError, events
from yaml._yaml import CParser

from postrender.yamltext.read import Unreadable, read
from postrender.yamltext.scalars import resolve

_ABSENT = object()


def reads_as(text: str, intended: object) -> bool:
    """Most texts are settled by their parser events alone. Aliases and the like need a tree."""
    with suppress(YAMLError):
        pull: Callable[[], Any] = CParser(text).get_event
        pull(), pull()  # the stream and the document open
        if _spells_out(pull(), pull, intended):
            pull()
            return type(pull()) is events.StreamEndEvent
    try:
        return bool(read(text).root.value == intended)
    except Unreadable:
        return False


def _spells_out(event: Any, pull: Callable[[], Any], value: object) -> bool:
    """Whether the node that starts here is the value, with no tag, alias, merge or repeated key."""
    kind = type(event)
    if kind is events.ScalarEvent:
        return not event.tag and (event.value if event.style else resolve(event.value)) == value
    if kind is events.MappingStartEvent and isinstance(value, dict):
        unseen = value.copy()
        while type(key := pull()) is events.ScalarEvent:
            name = key.value if key.style else resolve(key.value)
            if key.tag or type(name) is not str:
                return False
            if not _spells_out(pull(), pull, unseen.pop(name, _ABSENT)):
                return False
        return type(key) is events.MappingEndEvent and not unseen
    if kind is events.SequenceStartEvent and isinstance(value, list):
        for item in value:
            if not _spells_out(pull(), pull, item):
                return False
        return type(pull()) is events.SequenceEndEvent
    return False
