"""difflib's matching of lines, in time that grows no faster than the text."""

from bisect import bisect_left
from collections import Counter
from difflib import Match, SequenceMatcher

_MOST_PAIRS = 250_000  # of lines that difflib gets at once, as its time grows with their number


class LineMatcher(SequenceMatcher[str]):
    """A long text is first pinned together at its unique lines, as in a patience diff."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__(None, (), ())
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        before, after = self._before, self._after
        pins = _pins(before, after) if len(before) * len(after) > _MOST_PAIRS else []
        blocks: list[Match] = []
        old = new = 0
        for old_pin, new_pin in (*pins, (len(before), len(after))):
            for block in _blocks(before[old:old_pin], after[new:new_pin]):
                _extend(blocks, Match(old + block.a, new + block.b, block.size))
            _extend(blocks, Match(old_pin, new_pin, int(old_pin < len(before))))
            old, new = old_pin + 1, new_pin + 1
        return [*blocks, Match(len(before), len(after), 0)]


def _blocks(before: list[str], after: list[str]) -> list[Match]:
    if before == after:
        return [Match(0, 0, len(before))]
    if len(before) * len(after) <= _MOST_PAIRS:
        return SequenceMatcher(None, before, after).get_matching_blocks()
    # No line in here is unique, so only the ends are matched.
    head = _same_at_the_start(before, after)
    tail = _same_at_the_start(before[head:][::-1], after[head:][::-1])
    return [Match(0, 0, head), Match(len(before) - tail, len(after) - tail, tail)]


def _same_at_the_start(before: list[str], after: list[str]) -> int:
    for index, (old, new) in enumerate(zip(before, after, strict=False)):
        if old != new:
            return index
    return min(len(before), len(after))


def _extend(blocks: list[Match], block: Match) -> None:
    last = blocks[-1] if blocks else None
    if last and (last.a + last.size, last.b + last.size) == (block.a, block.b):
        blocks[-1] = Match(last.a, last.b, last.size + block.size)
    elif block.size:
        blocks.append(block)


def _pins(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The most lines that stand once in each text, and in the same order."""
    old_counts, new_counts = Counter(before), Counter(after)
    positions = {line: new for new, line in enumerate(after) if new_counts[line] == 1}
    # The best run of each length ends at `ends`, and each pin knows the one before it.
    ends: list[tuple[int, int]] = []
    earlier: dict[tuple[int, int], tuple[int, int] | None] = {}
    for old, line in enumerate(before):
        if old_counts[line] == 1 and line in positions:
            length = bisect_left(ends, positions[line], key=lambda pin: pin[1])
            earlier[old, positions[line]] = ends[length - 1] if length else None
            ends[length : length + 1] = [(old, positions[line])]
    pins = ends[-1:]
    while pins and (pin := earlier[pins[-1]]):
        pins.append(pin)
    return pins[::-1]
