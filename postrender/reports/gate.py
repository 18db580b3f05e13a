"""The one place that decides on exit 1."""

from msgspec import Struct

from postrender.engine import Result


class Gate(Struct, frozen=True):
    """`fail_on` is what `check` fails on. `strict` makes every warning an error, anywhere."""

    strict: bool = False
    fail_on: tuple[str, ...] = ()

    def refuses(self, result: Result) -> bool:
        return self.strict and bool(result.findings)

    def fails(self, result: Result) -> bool:
        on_findings = bool(self.fail_on and result.findings)
        on_changes = "change" in self.fail_on and bool(result.changes)
        return self.refuses(result) or on_findings or on_changes

    @property
    def label(self) -> str:
        """What a finding is called."""
        return "error" if self.strict else "warning"
