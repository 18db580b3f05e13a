"""Splices in flow style, which JSON is a case of."""

import re
from typing import Any

from postrender.yamltext.layout import Entry, pairs
from postrender.yamltext.plan import Add, Drop, additions, plan
from postrender.yamltext.tree import Collection, Node
from postrender.yamltext.writer import Writer, reindent, same_shape

_UNDEFINED = object()


class FlowWriter(Writer):
    def reuse(self, node: Node, value: object) -> str | None:
        """The text of an alias, a scalar or a flow collection, edited to hold the value."""
        written = self.text[node.start : node.end]
        if self.layout.is_alias(node):
            return written if self.defined.get(written[1:], _UNDEFINED) == value else None
        collection = self.layout.collection(node)
        if collection is None:
            if value != node.value:
                return None
        elif not collection.flow or not same_shape(collection, value):
            return None
        elif (collection.nodes or value) and not self.stands(node, value):
            # Neither `{}` nor the braceless mapping in `[a: 1]` has a layout to follow.
            if not collection.nodes or collection.opening == node.start:
                return None
            self.define(node, value)
            return self._collection(node, collection, value)
        self.define(node, value)
        return written

    def _collection(self, node: Node, collection: Collection, wanted: Any) -> str:
        text = self.text
        entries = self.layout.entries(collection)
        margin = self.layout.own_margin(entries[-1])
        gap = " " if margin is None else self.newline + margin
        pieces: list[str] = []
        arriving: list[str] = []
        comments: list[str] = []
        # Ahead of a last entry on its own line, a new one costs no comma on a line of the owner's.
        for step in plan(entries, wanted, last_stays_last=margin is not None):
            if isinstance(step, Drop):
                comments += (comment[0] for comment in self.orphans(step.entry))
            elif isinstance(step, Add):
                arriving.append(self._addition(step, margin))
            else:
                entry = step.entry
                lead = text[entry.top : entry.start]
                first_lead = text[entries[0].top : entries[0].start]
                if not pieces and "#" not in first_lead + lead:
                    lead = first_lead
                body = f",{gap}".join([*arriving, self._entry(entry, step.value, margin)])
                pieces.append(self._commented(comments, lead) + body)
                arriving, comments = [], []
        for addition in arriving:
            pieces.append((gap if pieces or margin is not None else "") + addition)
        closing = text[entries[-1].end : node.end]
        after_last = self.layout.skip_filler(entries[-1].end)
        if not pieces and text[after_last] == ",":
            closing = text[entries[-1].end : after_last] + text[after_last + 1 : node.end]
        opening = text[node.start : collection.opening]
        return opening + ",".join(pieces) + self._commented(comments, closing)

    def _commented(self, comments: list[str], following: str) -> str:
        if not comments:
            return following
        lines = self.newline.join(" " + comment for comment in comments)
        if following.startswith(self.newline):
            return lines + following
        return lines + self.newline + self.step + following

    def _entry(self, entry: Entry, value: object, margin: str | None) -> str:
        text, node = self.text, entry.node
        self.define(entry.key, entry.key and entry.key.value)
        written = self.reuse(node, value)
        if written is not None:
            return text[entry.start : node.start] + written + text[node.end : entry.end]
        fresh = self._fresh(value, None, margin, replacing=node)
        own = Entry(None, node, node.start, node.start, node.end)
        tail = self._commented([comment[0] for comment in self.orphans(own)], "")
        head = text[entry.start : node.start]
        if entry.key and node.start == node.end:  # `{a}` and `{a: }`
            head = text[entry.start : entry.key.end] + ": "
        return head + fresh + tail + text[node.end : entry.end]

    def _addition(self, step: Add, margin: str | None, written: Node | None = None) -> str:
        moved = self.written_at(step.origin)
        key = "" if step.key is None else self.scalar(step.key, in_flow=True) + ": "
        value = self.inline(step.value, moved.node if moved else written, margin)
        if moved and step.origin and step.origin[0].flow and margin is not None:
            old_margin = self.layout.own_margin(moved)
            value = value if old_margin is None else reindent(value, old_margin, margin)
        return key + value

    def inline(self, value: object, written: Node | None, margin: str | None) -> str:
        """A value in flow style, in its old spelling as far as flow style allows."""
        if written is None:
            return self._fresh(value, None, margin)
        old = self.text[written.start : written.end]
        collection = self.layout.collection(written)
        portable = collection is not None or re.fullmatch(r"""[\w./*+ -]+|["'].*""", old)
        if portable and (reused := self.reuse(written, value)) is not None:
            self.carried[written.start] = written.start, written.end
            return reused
        return self._fresh(value, collection, margin)

    def _fresh(
        self,
        value: object,
        old: Collection | None,
        margin: str | None,
        replacing: Node | None = None,
    ) -> str:
        if not isinstance(value, (dict, list)):
            return self.scalar(value, replacing, in_flow=True)
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        spellings = {key.value: node for key, node in pairs(old) if key} if old else {}
        inner = None if margin is None else margin + self.step
        parts = [self._addition(add, inner, spellings.get(add.key)) for add in additions(value)]
        if inner is None or not parts:
            return opening + ", ".join(parts) + closing
        gap = self.newline + inner
        return f"{opening}{gap}{f',{gap}'.join(parts)}{self.newline}{margin}{closing}"
