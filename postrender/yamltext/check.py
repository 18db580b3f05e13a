"""Whether a text can be read, at a fraction of the cost of reading it.

libyaml's own pass builds nothing, but knows no limits. So what could break one, an alias or a deep
bracket, is swapped for a backtick: as good as any character in a scalar, and an error elsewhere.
"""

import re
from typing import Any

from yaml._yaml import CParser
from yaml.error import YAMLError

from postrender.yamltext.read import read

# A column of margin or an open bracket adds two levels at most: 2 * (64 + 34) < MAX_DEPTH.
_DEEP_MARGIN = re.compile(rb"\n[ \t?:-]{64}")
_MOST_OPEN_BRACKETS = 34
_ALL_BUT_BRACKETS = bytes(range(256)).translate(None, b"[]{}'\"#")


def check(text: str) -> None:
    """Raise if the text is broken or past a limit, building no tree where that is provable."""
    if not _is_plainly_fine(text.encode()):
        read(text)


def _is_plainly_fine(data: bytes) -> bool:
    if _DEEP_MARGIN.match(b"\n" + data[:64]) or _DEEP_MARGIN.search(data):
        return False
    if _open_brackets(data) > _MOST_OPEN_BRACKETS:
        data = re.sub(rb"\[(?!\])", b"`", re.sub(rb"\{(?!\})", b"`", data))
    parser: Any = CParser(data.replace(b"*", b"`"))
    try:
        parser.raw_parse()
    except YAMLError:
        return False
    return True


def _open_brackets(data: bytes) -> int:
    """At most. A bracket that closes before any quote, comment or other bracket can't stay open."""
    brackets = data.translate(None, _ALL_BUT_BRACKETS).replace(b"{", b"[").replace(b"}", b"]")
    return brackets.count(b"[") - brackets.count(b"[]")
