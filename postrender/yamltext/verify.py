"""The read-back check: whether an edited text means what the edits intended."""

from postrender.yamltext.layout import Layout, pairs
from postrender.yamltext.read import Unreadable, read
from postrender.yamltext.tree import MapDraft, Node, SeqDraft, Tree

_MOST_GROWTH = 4096  # characters; it bounds a search that finds nothing, and costs only speed


def reads_as(edited: str, intended: object, original: str, tree: Tree) -> bool:
    """It takes nobody's word for where the edits are, the splicer's least of all."""
    if not tree.anchors:  # with an alias, equal text need not mean equal data
        abridger = _Abridger(original, edited)
        expected = abridger.abridge(intended)
        if _means(abridger.text(), expected):
            return True
    return _means(edited, intended)


def _means(text: str, value: object) -> bool:
    try:
        return bool(read(text).root.value == value)
    except Unreadable:
        return False


class _Abridger:
    """Spares the parser the blocks that are still there byte for byte, margins included.

    Each gives way to a unique stub, in the text and in the data. If the rest then reads as
    intended, each block stands at its path and ends where it did, so it means what it meant.
    """

    def __init__(self, original: str, edited: str) -> None:
        self._layout = Layout(original)
        self._edited = edited
        self._parts: list[str] = []
        self._original_end = self._edited_end = 0

    def text(self) -> str:
        return "".join(self._parts) + self._edited[self._edited_end :]

    def abridge(self, value: object) -> object:
        if isinstance(value, SeqDraft):
            return [self.abridge(item) for item in value]
        if not isinstance(value, MapDraft):
            return value
        entries = pairs(value.original) if value.original else ()
        written = {key.value: (key, node) for key, node in entries if key}
        abridged = {}
        for name, child in value.items():
            untouched = name in written and child is written[name][1].value
            abridged[name] = (untouched and self._stub(*written[name])) or self.abridge(child)
        return abridged

    def _stub(self, key: Node, node: Node) -> str | None:
        layout = self._layout
        block = layout.collection(node)
        # What a block scalar means can depend on the lines after it.
        if not block or block.flow or layout.ends_in_block_scalar(node):
            return None
        start = layout.line_start(key.start) - 1
        lines = layout.text[start : node.end]
        reach = self._edited_end + node.end - self._original_end + _MOST_GROWTH
        found = self._edited.find(lines, self._edited_end, reach) if start >= 0 else -1
        if found < 0:
            return None
        stub = f"same[{found}]"  # the brackets make it an error in flow style, as a block is
        self._parts += self._edited[self._edited_end : found + key.end - start], ": ", stub
        self._original_end, self._edited_end = node.end, found + len(lines)
        return stub
