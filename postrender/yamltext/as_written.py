"""What the data doesn't show of a mapping: the entries that a repeated key has hidden."""

from postrender.yamltext.layout import pairs
from postrender.yamltext.scalars import as_text
from postrender.yamltext.tree import Map, MapDraft


def entries_as_written(mapping: dict[str, object]) -> list[tuple[str, object]]:
    """In order, with each repeat. The last of a key has its present value."""
    original = mapping.original if isinstance(mapping, MapDraft) else mapping
    if not isinstance(original, Map) or len(original.nodes) <= 2 * len(original):
        return list(mapping.items())
    written = [(as_text(key.value) or "", node.value) for key, node in pairs(original) if key]
    last = {key: index for index, (key, _) in enumerate(written)}
    return [
        (key, mapping[key] if last[key] == index else value)
        for index, (key, value) in enumerate(written)
        if key in mapping
    ]
