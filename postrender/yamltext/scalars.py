"""What a scalar means to Kubernetes, and how to spell one so that every reader agrees.

Source: resolve.go of go-yaml v2.4, which kubectl and Helm reach through sigs.k8s.io/yaml.
"""

import math
import re
from functools import lru_cache

from msgspec import Struct, json

# JSON allows these characters as they are; YAML refuses them or reads them as line breaks.
UNPRINTABLE = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"

_INTEGER = re.compile(r"([-+]?)(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0[0-7]*|[1-9][0-9]{,19})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_HARMLESS = re.compile(r"[A-Za-z][A-Za-z0-9_./,-]*|[0-9]+(\.[0-9]+)?([mkMGT]|[KMGT]i)")


class Number(Struct, frozen=True):
    """An unquoted number. It keeps its spelling, and never passes through a float."""

    text: str

    @property
    def integer(self) -> int | None:
        match = _INTEGER.fullmatch(self.text.replace("_", ""))
        if not match:
            return None
        sign, digits = match.groups()
        octal = digits[0] == "0" and digits.isdigit()
        value = int(sign + digits, 8 if octal else 0)
        return value if -(2**63) <= value < 2 ** (63 if sign else 64) else None

    @property
    def decimal(self) -> str:
        integer = self.integer
        return self.text.replace("_", "") if integer is None else str(integer)


class MergeKey(str):
    """An unquoted `<<`: the merge key where it is a key, and just text elsewhere."""

    __slots__ = ()


MERGE = MergeKey("<<")

_WORDS: dict[str, object] = {
    spelling: Number(spelling) if meaning is Number else meaning
    for meaning, words in (
        (True, ("y", "yes", "true", "on")),
        (False, ("n", "no", "false", "off")),
        (None, ("", "~", "null")),
        (Number, (".inf", "+.inf", "-.inf")),
    )
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_WORDS |= {nan: Number(nan) for nan in (".nan", ".NaN", ".NAN")} | {"<<": MERGE}


@lru_cache(maxsize=8192)
def resolve(text: str) -> object:
    """The value of an unquoted scalar. Dates and `12:30` are text."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    number = Number(text)
    if number.integer is not None:
        return number
    digits = text.replace("_", "")
    if text[0] == "." and re.search(r"(?<![0-9])_|_(?![0-9])", text):
        return text
    return number if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)) else text


def resolve_tagged(tag: str, text: str) -> object:
    typed = tag.removeprefix("tag:yaml.org,2002:") in ("null", "bool", "int", "float", "merge")
    return resolve(text) if typed else text


def as_text(value: object) -> str | None:
    """A scalar as the string that it would be as a key; None for a null or a collection."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.decimal if isinstance(value, Number) else None


def spell(value: object, *, quote: bool = False, in_flow: bool = False) -> str:
    if isinstance(value, Number):
        return value.text
    if not isinstance(value, str):
        return as_text(value) or "null"
    bare = not quote and _HARMLESS.fullmatch(value) and value.lower() not in _WORDS
    if bare and not (in_flow and "," in value):
        return value
    quoted = json.encode(value).decode()
    if quoted.isprintable():
        return quoted
    return re.sub(UNPRINTABLE, escaped, quoted)


def flow_text(value: object) -> str:
    """Any value on one line, with every string in quotes."""
    if isinstance(value, dict):
        entries = (f"{flow_text(key)}: {flow_text(item)}" for key, item in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow_text, value)) + "]"
    return spell(str(value) if value is MERGE else value, quote=True)


def escaped(char: re.Match[str]) -> str:
    return f"\\u{ord(char[0]):04x}"
