"""A stream cut into documents where kubectl cuts it, with the text between them kept."""

import re
from collections.abc import Iterator

from msgspec import Struct

from postrender.messages import Error, Location
from postrender.yamltext.document import Document

MAX_STREAM_BYTES = 256 * 2**20
MAX_DOCUMENTS = 1_000_000
BOM = "\ufeff"

_MARKER = re.compile(r"\n(\ufeff?(?:---|\.\.\.(?!\S)))(.*)")


class Source(Struct, frozen=True):
    """A stream's text, the name of its file if it has one, and the encoding to write it back in."""

    text: str
    file: str | None = None
    encoding: str = "utf-8"


def check_size(size: int, file: str | None = None) -> None:
    if size > MAX_STREAM_BYTES:
        message = f"the stream is larger than {MAX_STREAM_BYTES >> 20} MiB"
        raise Error("past-limit", message, "Filter it in parts", Location(file=file))


def split(source: Source) -> Iterator[str | Document]:
    """The documents and, as strings, the markers between them. Joined, they are the text again."""
    text, file = source.text, source.file
    if "\r" in text and "\n" not in text:
        at = Location(file=file, line=1)
        raise Error("bad-yaml", "lines end in a bare CR", "End lines with LF or CRLF", at)
    if text.count("\n---") > MAX_DOCUMENTS:
        raise _too_many_documents(file)
    position, line = 0, 1
    # The newline in front gives the pattern a literal to scan for, which `^` would not.
    for marker in _MARKER.finditer("\n" + text):
        body = text[position : marker.start()]
        yield from _documents(body, file, line)
        line += body.count("\n")
        if marker[2].strip()[:1] not in ("", "#"):
            message = "text is glued to a document marker, which kubectl refuses"
            remedy = "Put the marker on a line of its own; in a chart, look for a `-}}` after it"
            raise Error("bad-yaml", message, remedy, Location(file=file, line=line))
        position = marker.end()
        yield text[marker.start() : position]
        line += 1
    yield from _documents(text[position:], file, line)


def _too_many_documents(file: str | None) -> Error:
    message = f"the stream has more than {MAX_DOCUMENTS:,} documents"
    return Error("past-limit", message, "Filter it in parts", Location(file=file))


def documents_in(source: Source) -> Iterator[Document]:
    return (piece for piece in split(source) if isinstance(piece, Document))


def _documents(body: str, file: str | None, line: int) -> Iterator[str | Document]:
    # libyaml skips a BOM without counting it, which would shift every span.
    text = body.lstrip(BOM)
    yield body[: len(body) - len(text)]
    for part in _json_values(text):
        yield Document(part, file, line)
        line += part.count("\n")


def _json_values(text: str) -> list[str]:
    """JSON objects that follow one another with no marker, as jq prints them; else the text."""
    if not (text.lstrip().startswith("{") and re.search(r"\}\s*\{", text)):
        return [text] if text else []
    from json import JSONDecoder

    parts, start, decoder, blanks = [], 0, JSONDecoder(), re.compile(r"[ \t\r\n]*")
    position = len(text) - len(text.lstrip())
    try:
        while position < len(text):
            _, end = decoder.raw_decode(text, position)
            position = gap.end() if (gap := blanks.match(text, end)) else end
            parts.append(text[start:position])
            start = position
    except (ValueError, RecursionError):
        parts.append(text[start:])  # the YAML reader takes it, or says what is wrong
    return parts
