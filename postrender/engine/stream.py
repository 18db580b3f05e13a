"""The input, from one or several sources, as documents and the text between them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from postrender.messages import Location
from postrender.yamltext import Document, Source, check_size, join, split

Located = TypeVar("Located", bound=Location)


class Stream:
    def __init__(self, sources: Sequence[Source]) -> None:
        check_size(sum(len(source.text) for source in sources))
        self.sources = sources
        self.pieces = list(split(sources[0]) if len(sources) == 1 else join(sources))

    def documents(self) -> Iterator[tuple[int, Document]]:
        pieces = enumerate(self.pieces)
        return ((index, piece) for index, piece in pieces if isinstance(piece, Document))

    def document(self, index: int) -> Document:
        piece = self.pieces[index]
        assert isinstance(piece, Document)
        return piece

    def settle(self, index: int) -> None:
        """Write a document back now, and free its tree."""
        self.pieces[index] = self.document(index).render()

    def in_order(self, messages: Iterable[Located]) -> tuple[Located, ...]:
        rank = {source.file: index for index, source in enumerate(self.sources)}
        return tuple(sorted(messages, key=lambda at: (rank.get(at.file, 0), at.line or 0)))
