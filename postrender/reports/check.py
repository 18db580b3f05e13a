"""`check`: the pending changes and the findings, as a list."""

from postrender.engine.run import Result
from postrender.reports.wording import counted


def listing(result: Result, *, strict: bool) -> str:
    label = "error" if strict else "warning"
    lines = [*map(str, result.changes), *(finding.text(label) for finding in result.findings)]
    changes, findings = counted(len(result.changes), "change"), counted(len(result.findings), label)
    return "\n".join([*lines, f"{changes} pending, {findings}.", ""])
