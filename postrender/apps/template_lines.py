"""The line of a field in a chart's template, which is no YAML until it is rendered."""

import re

from msgspec import Struct

_ENTRY = re.compile(r"""( *)(- +)?["']?([\w./-]+)["']?:(?:\s|$)\s*["']?(\w*)""")


class _Entry(Struct, frozen=True):
    """A line that starts with a key. `value` is the first word of its value."""

    line: int
    column: int
    opens_item: bool
    key: str
    value: str


def line_in_template(text: str, kind: str, field: str) -> int:
    """Keys are followed by their indentation, for as long as the way is plain."""
    entries = _of_the_object(text, kind)
    line = next((entry.line for entry in entries if entry.key == "kind"), 1)
    for step in re.findall(r"\[\d+\]|[^.\[]+", field):
        column = min((entry.column for entry in entries), default=0)
        own = [index for index, entry in enumerate(entries) if entry.column == column]
        if step.startswith("["):
            # Conditions and loops decide which item has which number, unless there is only one.
            matches = [index for index in own if entries[index].opens_item]
        else:
            matches = [index for index in own if entries[index].key == step]
        if len(matches) != 1:
            break
        line = entries[matches[0]].line
        if not step.startswith("["):
            end = next((index for index in own if index > matches[0]), len(entries))
            entries = entries[matches[0] + 1 : end]
    return line


def _of_the_object(text: str, kind: str) -> list[_Entry]:
    """The entries of the first document of that kind, or of the only one that names a kind."""
    documents: list[list[_Entry]] = [[]]
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("---"):
            documents.append([])
        elif match := _ENTRY.match(line):
            margin, dash, key, value = match.groups("")
            documents[-1].append(_Entry(number, len(margin + dash), bool(dash), key, value))
    objects = []
    for entries in documents:
        kinds = {entry.value for entry in entries if entry.key == "kind" and not entry.column}
        if kind in kinds:
            return entries
        if kinds:
            objects.append(entries)
    return objects[0] if len(objects) == 1 else []
