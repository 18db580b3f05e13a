"""The first document of a capture. It is a stored format: later releases must read this one."""

from zlib import crc32

import msgspec
from msgspec import Struct

from postrender.kube.kinds.surroundings import GroupKind
from postrender.yamltext import as_text

FORMAT = "postrender/v1"


class CaptureHeader(Struct, frozen=True, kw_only=True, rename="camel"):
    """It follows `apiVersion` and `kind`. `objects` and `last_object` show a file cut short."""

    server_version: str | None
    captured: tuple[str, ...]  # the kinds that were read in full, as `kind_name` spells them
    unread: tuple[str, ...]
    objects: int
    last_object: str  # its `digest`; with no object, that of None


def kind_name(kind: GroupKind) -> str:
    group, name = kind
    return f"{name}.{group}" if group else name


def digest(data: object) -> str:
    """Of an object's data, however it is spelt or indented."""
    return f"crc32:{crc32(msgspec.json.encode(_as_texts(data), order='sorted')):08x}"


def _as_texts(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _as_texts(child) for key, child in value.items()}
    if isinstance(value, (list, tuple)):
        return [_as_texts(item) for item in value]
    text = as_text(value)
    return None if value is None else str(value if text is None else text)
