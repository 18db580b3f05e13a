"""A chart's CRDs can be most of its bytes, and no rule reads one. So they go around the engine.

This is only a shortcut: at any doubt or error, the whole stream is filtered as usual.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

from msgspec.structs import replace

from postrender.cli.second_core import start_testing
from postrender.kube.glance import glance
from postrender.kube.kinds.surroundings import CRD, RESOURCE_LIST
from postrender.messages import Error
from postrender.yamltext import MAX_STREAM_BYTES, Source, documents_in

if TYPE_CHECKING:
    from postrender.engine import Inputs, Result

_Span: TypeAlias = tuple[int, int]

_MARKER = b"\n---"
_KIND_LINE = f"\nkind: {CRD[1]}".encode()
_SMALLEST_CRD = 2**12
_MOST_BESIDES = 2**20  # it can't hold too many documents, and with more the shortcut saves little


class Parted:
    """A stream, and where its CRDs stand. Their syntax is being checked from now on."""

    def __init__(self, data: bytes, file: str | None, spans: list[_Span]) -> None:
        self.data = data
        self.file = file
        self._spans = spans
        self._crds = [memoryview(data)[start:end] for start, end in spans]
        largest_first = sorted(self._crds, key=len, reverse=True)  # so both cores finish together
        self._crds_are_sound = start_testing(_is_one_sound_crd, largest_first)

    def rewrite(self, settings: "Inputs") -> "tuple[list[bytes | memoryview], Result] | None":
        """The output in pieces, and the result of the text between the CRDs."""
        from postrender.engine import rewrite

        with suppress(Error, UnicodeDecodeError):
            sources = list(self._between_crds())
            if _can_go_without_crds(sources, settings):
                result = rewrite(replace(settings, sources=sources, joins_files=False))
                if self._crds_are_sound():
                    return self._with_crds(result.files), result
        return None

    def _between_crds(self) -> Iterator[Source]:
        position, line = 0, 1
        for start, end in self._spans:
            yield Source(self.data[position:start].decode(), self.file, first_line=line)
            line += self.data.count(b"\n", position, end)
            position = end
        yield Source(self.data[position:].decode(), self.file, first_line=line)

    def _with_crds(self, between: tuple[Source, ...]) -> list[bytes | memoryview]:
        pieces: list[bytes | memoryview] = []
        for source, crd in zip(between, [*self._crds, memoryview(b"")], strict=True):
            pieces += [source.text.encode(errors="replace"), crd]
        return pieces


def parted(data: bytes, file: str | None) -> Parted | None:
    """None for a stream that is not mostly CRDs."""
    if len(data) > MAX_STREAM_BYTES:
        return None
    spans: list[_Span] = []
    in_crds = 0
    for start, end in _likely_crds(data):
        if start - in_crds > _MOST_BESIDES:
            return None
        if end - start >= _SMALLEST_CRD:
            spans.append((start, end))
            in_crds += end - start
    return Parted(data, file, spans) if spans and len(data) - in_crds <= _MOST_BESIDES else None


def _likely_crds(data: bytes) -> Iterator[_Span]:
    """Each from the marker above it, or the stream's start, up to the next."""
    end = 0
    while (found := data.find(_KIND_LINE, end)) >= 0:
        start = data.rfind(_MARKER, 0, found) + 1
        end = data.find(_MARKER, found) + 1 or len(data)
        yield start, end


def _is_one_sound_crd(data: memoryview) -> bool:
    with suppress(Error, UnicodeDecodeError):
        documents = list(documents_in(Source(str(data, "utf-8"))))
        if len(documents) == 1 and glance(documents[0]) == CRD:
            documents[0].check()
            return True
    return False


def _can_go_without_crds(sources: list[Source], settings: "Inputs") -> bool:
    """A ResourceList counts by its place among the documents, and a config can name any kind."""
    configured = (entry for layer in settings.layers for entry in layer.parsed.workloads)
    has_pods_in_crds = any((entry.group, entry.kind) == CRD for entry in configured)
    return not has_pods_in_crds and not any(RESOURCE_LIST in source.text for source in sources)
