"""Where Kustomize reads an object otherwise than Kubernetes does. A test must use its reading.

Source: resolve.go of go-yaml v3, and Go's encoding/json.
"""

import re
from datetime import datetime
from functools import cached_property

from postrender.yamltext import Document, Number, Place
from postrender.yamltext.read import read
from postrender.yamltext.scalars import resolve

_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)"
    r"(?:([Tt ])(\d\d?):(\d\d?):(\d\d?)(?:\.(\d+))?(Z|[-+]\d\d:\d\d)?)?"
)
_LARGEST_EXACT_FLOAT = 2**53


class KustomizeReading:
    def __init__(self, document: Document) -> None:
        self.as_read = Place(document.as_read())
        self._has_long_number = re.search(r"[0-9]{16}(?![\w\"'])", document.text) is not None

    def value(self, place: Place) -> object:
        """The text is parsed again only for a value that could come out otherwise."""
        value = place.value
        return self._its_own.at(*place.path).value if _may_differ(value) else value

    def rounded_integer(self, place: Place) -> Place | None:
        """A patched object's numbers all pass through floats."""
        return _rounded_integer(place) if self._has_long_number else None

    @cached_property
    def _its_own(self) -> Place:
        document = self.as_read.document.as_read()
        document.tree = read(document.text, _resolve)
        return Place(document)


def _rounded_integer(place: Place) -> Place | None:
    value = place.value
    if isinstance(value, Number):
        return place if abs(value.integer or 0) > _LARGEST_EXACT_FLOAT else None
    children = [*place.items, *(place / key for key in place.mapping)]
    return next(filter(None, map(_rounded_integer, children)), None)


def _may_differ(value: object) -> bool:
    if isinstance(value, dict):
        return any(key in ("true", "false") or _may_differ(item) for key, item in value.items())
    if isinstance(value, list):
        return any(map(_may_differ, value))
    return isinstance(value, bool) or (isinstance(value, str) and bool(_TIMESTAMP.match(value)))


def _resolve(text: str) -> object:
    value = resolve(text)
    if isinstance(value, bool) and text.lower() not in ("true", "false"):
        return text
    return _timestamp(text) or value


def _timestamp(text: str) -> str | None:
    """As RFC 3339, with no needless digit."""
    match = _TIMESTAMP.fullmatch(text)
    if not match or bool(match[9]) != (match[4] in ("T", "t")):
        return None
    year, month, day, hour, minute, second = (int(n or 0) for n in match.group(1, 2, 3, 5, 6, 7))
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    fraction = f".{(match[8] or '')[:9]}".rstrip(".0")
    zone = "Z" if match[9] in (None, "+00:00", "-00:00") else match[9]
    return moment.isoformat() + fraction + zone
