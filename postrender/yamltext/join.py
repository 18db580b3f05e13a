"""Several sources as one YAML stream, from which kubectl reads the objects that it reads in each.

kubectl takes a file that starts with `{` for JSON. Behind a `---` the same text is YAML, where
only the first of several objects counts and some of JSON's spellings are errors.
Source: YAMLOrJSONDecoder in k8s.io/apimachinery 1.34, pkg/util/yaml/decoder.go.
"""

import re
from collections.abc import Iterator, Sequence

from postrender.yamltext.document import Document
from postrender.yamltext.scalars import UNPRINTABLE, escaped
from postrender.yamltext.split import BOM, Source, split

_SURROGATE_PAIR = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
_ESCAPE = rf"(?P<pair>{_SURROGATE_PAIR})|(?P<half>\\u[dD][89a-fA-F]\w\w)|\\."


def join(sources: Sequence[Source]) -> Iterator[str | Document]:
    """The pieces of all the sources, as `split` gives them. Each keeps its file and its lines."""
    newline, is_first, is_mid_line = "\n", True, False
    for source in sources:
        text = source.text.removeprefix(BOM)
        if is_first:
            yield source.text[: len(source.text) - len(text)]
        needs_marker = not is_first and not text.startswith("---")
        if is_mid_line:
            yield newline
        if needs_marker:
            yield "---" + newline
        newline = "\r\n" if "\r\n" in text[:1000] else "\n"
        pieces = split(Source(text, source.file))
        if re.match(r'[ \t\r\n]*\{\s*["}]', text):
            yield "---" + newline if is_first else ""
            yield from _opening_json_as_yaml(pieces, newline)
        yield from pieces
        is_first, is_mid_line = False, bool(text) and not text.endswith("\n")


def _opening_json_as_yaml(
    pieces: Iterator[str | Document], newline: str
) -> Iterator[str | Document]:
    """Takes the pieces up to the first marker, after which kubectl reads YAML anyway."""
    separator = ""
    for piece in pieces:
        if isinstance(piece, Document):
            yield separator
            yield Document(_as_yaml(piece.text), piece.file, piece.first_line)
            separator = ("" if piece.text.endswith("\n") else newline) + "---" + newline
        elif piece:
            yield piece
            return


def _as_yaml(text: str) -> str:
    import json

    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text  # it is YAML already
    body = text.strip()
    before, _, after = text.partition(body)
    body = re.sub(UNPRINTABLE, escaped, re.sub(_ESCAPE, _respelt, body))
    # YAML allows a tab only inside the braces.
    return before.replace("\t", " ") + body + after.replace("\t", " ")


def _respelt(escape: re.Match[str]) -> str:
    if escape["pair"]:
        return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be")
    if escape["half"]:
        return "\\ufffd"  # as Go reads it
    return "/" if escape[0] == "\\/" else escape[0]
