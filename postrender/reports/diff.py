"""`diff`: each changed object as a unified diff, under the reasons for its changes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from postrender.engine import Observer, Written
from postrender.kube.kinds.surroundings import is_secret
from postrender.kube.objects import Object, objects_in
from postrender.messages import Change, printable
from postrender.yamltext import Document, Path

_COLOURS = {"--- ": "1", "+++ ": "1", "# ": "33", "@@ ": "36", "-": "31", "+": "32"}


class Diffs(Observer):
    def __init__(self) -> None:
        # The lines for each changed object, by its file and its line there.
        self.objects: dict[str | None, list[tuple[int, list[str]]]] = defaultdict(list)

    def document(self, written: Written) -> None:
        changed: dict[Object, list[Change]] = defaultdict(list)
        for applied in written.edits:
            changed[applied.subject].append(applied.change)
        document, rewritten = written.document, Document(written.text)
        secrets = _aliasable_secrets(document)
        for subject, changes in changed.items():
            title = printable(_title(subject, changes[0]))
            lines = [f"# {printable(f'{change.rule}: {change.reason}')}" for change in changes]
            lines += f"--- {title}", f"+++ {title}"
            first_line, before = _own_lines(document, subject.place.path)
            _, after = _own_lines(rewritten, subject.place.path)
            lines += (secrets.sub("(secret)", line) for line in _hunks(before, after, first_line))
            self.objects[document.file].append((first_line, [*lines, ""]))


def unified_diff(diffs: Iterable[Diffs], *, colour: bool) -> str:
    lines = []
    for in_file in (objects for app in diffs for objects in app.objects.values()):
        for _, own in sorted(in_file, key=lambda entry: entry[0]):
            lines += own
    return "\n".join(map(_coloured, lines) if colour else lines)


def _title(subject: Object, change: Change) -> str:
    origin = change.file if change.app else subject.chart_file
    return f"{subject} ({origin})" if origin else str(subject)


def _own_lines(document: Document, path: Path) -> tuple[int, list[str]]:
    """An object's text and nothing else: a Secret can be its neighbour, even on the same line."""
    text, line = document.text, document.first_line
    if path:
        _, node = document.locate(path)
        start = text.rfind("\n", max(0, node.start - 200), node.start) + 1
        margin = re.compile(r"[ \t-]*").match(text, start or node.start, node.start)
        own_line = margin and margin.end() == node.start
        text = text[margin.start() if margin and own_line else node.start : node.end]
        line = document.line_at(node.start)
    return line, text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def _aliasable_secrets(document: Document) -> re.Pattern[str]:
    """In a List, an alias can carry a Secret's value into another object."""
    neighbours = objects_in(document, None) if document.tree.links else []
    secrets = [found.place for found in neighbours if is_secret(found.kind)]
    values = [
        v for s in secrets for key in ("data", "stringData") for v in (s / key).texts.values()
    ]
    parts = sorted({part for value in values for part in value.split()}, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, parts)) or "(?!)")


def _hunks(before: list[str], after: list[str], first_line: int) -> Iterator[str]:
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes():
        (_, old, _, new, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{first_line + old},{old_end - old} +{first_line + new},{new_end - new} @@"
        for action, start, end, added_start, added_end in group:
            yield from ((" " if action == "equal" else "-") + line for line in before[start:end])
            if action != "equal":
                yield from ("+" + line for line in after[added_start:added_end])


def _coloured(line: str) -> str:
    code = next((code for prefix, code in _COLOURS.items() if line.startswith(prefix)), None)
    return f"\x1b[{code}m{line}\x1b[0m" if code else line
