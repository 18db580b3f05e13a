"""What a splice in any style keeps track of: anchors, moved values and their comments."""

import re
from bisect import bisect_left

from postrender.yamltext.layout import Entry, Layout
from postrender.yamltext.scalars import spell
from postrender.yamltext.tree import Collection, Map, Node, Origin, Tree


def same_shape(written: Collection, wanted: object) -> bool:
    return isinstance(wanted, dict if isinstance(written, Map) else list)


def reindent(text: str, old: str, new: str) -> str:
    """Swap the margin of every line after the first."""
    return re.sub(f"\n{old}(?=[^\r\n])", "\n" + new, text)


class Writer:
    """Writes wanted values in document order, reusing the text of whatever has not changed."""

    def __init__(self, text: str, tree: Tree, newline: str, step: str) -> None:
        self.text = text
        self.tree = tree
        self.newline = newline
        self.layout = Layout(text)
        self.step = step
        self.json = re.match(r'\s*\{\s*"', text) is not None
        # What each anchor means at this point of the output. An alias stays if that is its value.
        self.defined: dict[str, object] = {}
        # The spans, by where their value starts, whose comments have been written somewhere.
        self.carried: dict[int, tuple[int, int]] = {}
        self.met_orphans = False

    def stands(self, node: Node, value: object) -> bool:
        """Whether the node's text can be copied without a closer look."""
        links = self.tree.links
        if links and bisect_left(links, node.start) != bisect_left(links, node.end):
            return False
        return value is node.value or value == node.value

    def define(self, node: Node | None, value: object) -> None:
        if node and (name := self.tree.anchors.get((node.start, node.end))):
            self.defined[name] = value

    def orphans(self, entry: Entry) -> list[re.Match[str]]:
        """The comments of a vanishing entry that no moved value has taken along."""
        comments = list(self.layout.comments(entry, self.carried))
        self.met_orphans |= bool(comments)
        return comments

    def written_at(self, origin: Origin | None) -> Entry | None:
        """The entry that a moved value was written as; None if a merge key brought it."""
        if origin is None:
            return None
        mapping, key = origin
        for entry in reversed(self.layout.entries(mapping)):
            if entry.name == key:
                return entry
        return None

    def scalar(self, value: object, replacing: Node | None = None, *, in_flow: bool) -> str:
        was_quoted = replacing is not None and self.text[replacing.start] in "'\""
        return spell(value, quote=self.json or was_quoted, in_flow=in_flow)
