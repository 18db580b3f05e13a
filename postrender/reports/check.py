"""`check`: the pending changes and the findings, in each format."""

from collections.abc import Callable

from postrender.engine import Result
from postrender.reports import as_json
from postrender.reports.gate import Gate
from postrender.reports.wording import counted


def _listing(result: Result, gate: Gate) -> str:
    lines = [*map(str, result.changes), *(finding.text(gate.label) for finding in result.findings)]
    changes = counted(len(result.changes), "change")
    findings = counted(len(result.findings), gate.label)
    return "\n".join([*lines, f"{changes} pending, {findings}.", ""])


FORMATS: dict[str, Callable[[Result, Gate], str]] = {
    "text": _listing,
    "json": lambda result, _: as_json.report(result),
}
