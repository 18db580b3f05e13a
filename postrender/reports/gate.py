"""The one place that decides on exit 1."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from postrender.messages import WARNING_CODES, Change, Error, Finding

if TYPE_CHECKING:
    from postrender.engine import Result

EMPTY_INPUT = "empty-input"
_CLASSES = ("warning", "change")


class Gate(Struct, frozen=True):
    """`fail_on` is what `check` fails on. `strict` makes every warning an error, anywhere."""

    strict: bool = False
    # "warning"; "change", which takes in every warning too; a rule's name; or a finding's code.
    fail_on: tuple[str, ...] = ()
    # How many changes and findings a baseline has taken out of the result.
    excused: int = 0

    def refuses(self, result: "Result") -> bool:
        return self.strict and bool(result.findings)

    def fails(self, result: "Result") -> bool:
        return bool(self.causes(result))

    def causes(self, result: "Result") -> list[str]:
        """The rules and the codes that it fails on."""
        rules = {change.rule for change in result.changes if self.stops_change(change)}
        codes = {finding.code for finding in result.findings if self.stops_finding(finding)}
        return sorted(rules) + sorted(codes)

    def stops_change(self, change: Change) -> bool:
        return "change" in self.fail_on or change.rule in self.fail_on

    def stops_finding(self, finding: Finding) -> bool:
        if finding.code == EMPTY_INPUT and self.fail_on:
            return True  # whatever was asked for, it has not been looked for
        return self.strict or any(name in self.fail_on for name in (*_CLASSES, finding.code))

    @property
    def is_selective(self) -> bool:
        return any(name not in _CLASSES for name in self.fail_on)

    @property
    def label(self) -> str:
        """What a finding is called."""
        return "error" if self.strict else "warning"


def check_names(fail_on: Iterable[str]) -> None:
    """A misspelt name would be a gate that never closes."""
    from postrender.config.model import RULE_NAMES

    known = (*_CLASSES, *RULE_NAMES, *WARNING_CODES)
    for name in fail_on:
        if name not in known:
            from difflib import get_close_matches

            remedy = f"Give {', '.join((*_CLASSES, *RULE_NAMES))} or a warning's code"
            for likely in get_close_matches(name, known, n=1):
                remedy += f", such as {likely}"
            raise Error("bad-config", f"--fail-on doesn't take `{name}`", remedy)
