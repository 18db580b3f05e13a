"""Reading input, within the size limit and as UTF-8."""

import os

from postrender.config import Layer, layer_from_text
from postrender.messages import Error, Location
from postrender.yamltext import MAX_STREAM_BYTES, Source, check_size


def read_source(path: str, name: str | None = None) -> Source:
    """`-` is standard input. `name` is what messages call the file."""
    name = None if path == "-" else name or path
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            return decode(file.read(MAX_STREAM_BYTES + 1), name)
    except OSError as error:
        message, remedy = f"can't read it: {error.strerror}", f"Check the path, from {os.getcwd()}"
        raise Error("io", message, remedy, Location(file=name)) from None


def read_layer(path: str, name: str | None = None) -> Layer:
    return layer_from_text(read_source(path, name).text, name or path)


def decode(data: bytes, name: str | None) -> Source:
    check_size(len(data), name)
    try:
        return Source(data.decode(), name)
    except UnicodeDecodeError as error:
        at = Location(file=name, line=data.count(b"\n", 0, error.start) + 1)
        raise Error("bad-yaml", "the text is not UTF-8", "Save it as UTF-8", at) from None
