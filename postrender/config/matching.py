"""Which overrides match an object, in time that doesn't grow with the number of overrides."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TypeAlias

from postrender.config.model import Match

# An object's values for each field that it has. A label's field is its key behind "labels.".
Attributes: TypeAlias = Mapping[str, Sequence[str]]
_Conditions: TypeAlias = dict[str, tuple[str, ...]]


class Matcher:
    """Files each override under the literal start of its most telling condition."""

    def __init__(self, matches: Iterable[Match]) -> None:
        self._conditions = [_conditions(match) for match in matches]
        options = [
            [
                [(field, _literal_start(glob)) for glob in globs]
                for field, globs in conditions.items()
            ]
            for conditions in self._conditions
        ]
        crowding = Counter(key for choices in options for keys in choices for key in keys)
        self._filed: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for index, choices in enumerate(options):
            for field, start in min(choices, key=lambda keys: sum(map(crowding.__getitem__, keys))):
                self._filed[field, start].append(index)
                self._lengths[field].add(len(start))

    def matching(self, attributes: Attributes) -> set[int]:
        candidates = {
            index
            for field, values in attributes.items()
            for length in self._lengths.get(field, ())
            for value in values
            for index in self._filed.get((field, value[:length]), ())
        }
        return {index for index in candidates if _holds(self._conditions[index], attributes)}


def _conditions(match: Match) -> _Conditions:
    given = {
        "name": match.name,
        "namespace": match.namespace,
        "kind": match.kind,
        "taskGroup": match.task_group,
        "service": match.service,
        **{f"labels.{key}": value for key, value in match.labels.items()},
    }
    conditions = {
        field: (globs,) if isinstance(globs, str) else globs
        for field, globs in given.items()
        if globs is not None
    }
    return conditions or {"name": ("*",)}


def _literal_start(glob: str) -> str:
    return re.split(r"[*?[]", glob, maxsplit=1)[0]


def _holds(conditions: _Conditions, attributes: Attributes) -> bool:
    return all(
        any(fnmatchcase(value, glob) for value in attributes.get(field, ()) for glob in globs)
        for field, globs in conditions.items()
    )
