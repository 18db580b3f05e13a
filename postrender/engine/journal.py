"""Carries out what the rules ask for, and keeps the record of it."""

from collections.abc import Collection

from msgspec.structs import asdict

from postrender.kube.objects import Object
from postrender.messages import Change, Finding, Note
from postrender.rules.outcomes import Edit, Operation, Outcome, Pass, Remove, Set, Warn
from postrender.yamltext import Place


class Journal:
    def __init__(self, *, detailed: bool) -> None:
        """Only a `detailed` one keeps notes and edits, which hold on to their documents."""
        self.detailed = detailed
        self.changes: list[Change] = []
        self.findings: list[Finding] = []
        self.notes: list[Note] = []
        self.edits: list[tuple[Change, Object, Edit]] = []
        self._said: set[object] = set()

    def record(self, rule: str, outcome: Outcome, subject: Object, ignore: Collection[str]) -> None:
        if isinstance(outcome, Warn):
            self.warn(outcome, subject, ignore)
        elif isinstance(outcome, Pass):
            if self.detailed:
                at = asdict(subject.location(subject.place))
                self.notes.append(Note(rule=rule, reason=outcome.reason, **at))
        elif obstacle := next(filter(None, map(_obstacle, outcome.operations)), None):
            message = f"`{obstacle}` has the wrong type, so the rule {rule} leaves it alone"
            remedy = "Correct it, as Kubernetes will refuse it"
            self.warn(Warn("wrong-type", message, remedy, obstacle, outcome.about), subject, ignore)
        else:
            self._apply(rule, outcome, outcome.about or subject)

    def warn(self, warning: Warn, subject: Object, ignore: Collection[str]) -> None:
        if warning.code in ignore or (warning.code, warning.message) in self._said:
            return
        at = asdict((warning.about or subject).location(warning.place))
        finding = Finding(code=warning.code, message=warning.message, remedy=warning.remedy, **at)
        if finding not in self._said:
            self._said.add((warning.code, warning.message) if warning.once else finding)
            self.findings.append(finding)

    def _apply(self, rule: str, edit: Edit, subject: Object) -> None:
        for operation in edit.operations:
            operation.apply()
        written = (op.target for op in edit.operations if not isinstance(op, Remove))
        paths = tuple(subject.path_to(place) for place in written)
        change = Change(
            rule=rule, reason=edit.reason, paths=paths, **asdict(subject.location(edit.place))
        )
        self.changes.append(change)
        if self.detailed:
            self.edits.append((change, subject, edit))

    def forget_since(self, changes: int, findings: int) -> None:
        del self.changes[changes:], self.edits[changes:], self.findings[findings:]


def _obstacle(operation: Operation) -> Place | None:
    target = operation.target
    if isinstance(operation, Set) and isinstance(target.value, (dict, list)):
        return target
    return target.obstacle
