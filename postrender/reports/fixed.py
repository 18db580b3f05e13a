"""`fix`: what was mended, what is for the owner to mend, and what `check` still finds."""

from msgspec import Struct

from postrender.engine import Result
from postrender.messages import Change, Finding, Location
from postrender.reports.wording import counted


class Outcome(Struct, frozen=True):
    made: list[Change]
    # What was found in the mended files, such as a value that a move has dropped.
    found: list[Finding]
    # Each change that is still pending, and why.
    left: list[tuple[Change, str]]


def listing(outcome: Outcome, result: Result, label: str) -> str:
    """`result` is that of a check after the mending."""
    still = {(each.code, each.file, each.object) for each in result.findings}
    past = [each for each in outcome.found if (each.code, each.file, each.object) not in still]
    lines = [change.describe("fixed", change.rule, f"{change.reason}.") for change in outcome.made]
    lines += (finding.text() for finding in past)
    lines += (_not_fixed(change, why).text() for change, why in outcome.left)
    lines += (finding.text(label) for finding in result.findings)
    made = counted(len(outcome.made), "change")
    files = counted(len({change.file for change in outcome.made}), "file")
    findings = counted(len(result.findings), label)
    lines.append(f"{made} made in {files}, {len(outcome.left)} left to make by hand, {findings}.")
    return "".join(f"{line}\n" for line in lines)


def _not_fixed(change: Change, why: str) -> Finding:
    at = Location(**{field: getattr(change, field) for field in Location.__struct_fields__})
    return Finding.at(at, "not-fixed", why, f"Make this change by hand: {change.reason}")
