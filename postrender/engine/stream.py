"""One source, as documents and the text between them."""

from collections.abc import Iterator

from postrender.kube.kinds.surroundings import RESOURCE_LIST, is_list
from postrender.yamltext import Document, Source, split

# A parsed document takes some 25 times its text's size, so a List above this goes item by item.
LARGE_LIST = 2**20


class Stream:
    def __init__(self, source: Source) -> None:
        self.pieces: list[str | Document] = []
        for piece in split(source):
            if isinstance(piece, Document) and len(piece.text) > LARGE_LIST:
                from postrender.yamltext.items import items_of

                self.pieces += items_of(piece, _is_only_its_items)
            else:
                self.pieces.append(piece)

    def documents(self) -> Iterator[tuple[int, Document]]:
        pieces = enumerate(self.pieces)
        return ((index, piece) for index, piece in pieces if isinstance(piece, Document))


def _is_only_its_items(kind: str) -> bool:
    """A ResourceList also brings settings, and takes results."""
    return is_list(kind) and kind != RESOURCE_LIST
