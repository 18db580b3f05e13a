"""Carrying out what a rule asks for."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from postrender.rules.context import Context
from postrender.rules.outcomes import Edit, Outcome, Pass, Rule, Set, Warn
from postrender.yamltext import Place

# A rule's name, and what came of it. An edit here has been applied.
Step: TypeAlias = tuple[str, Outcome]


def carry_out(rule: str, outcomes: Iterable[Outcome]) -> Iterator[Step]:
    for outcome in outcomes:
        obstacle = _obstacle(outcome) if isinstance(outcome, Edit) else None
        if isinstance(outcome, Edit) and obstacle:
            message = f"`{obstacle}` has the wrong type, so the rule {rule} leaves it alone"
            remedy = "Correct it, as Kubernetes will refuse it"
            yield rule, Warn("wrong-type", message, obstacle, remedy, outcome.about)
            continue
        for operation in outcome.operations if isinstance(outcome, Edit) else ():
            operation.apply()
        yield rule, outcome


def run_all(rules: Iterable[Rule], context: Context) -> list[Step]:
    pod = context.pod
    return [step for rule in rules for step in carry_out(rule.name, rule.run(pod, context))]


def held_back(rule: Rule, context: Context, instead: Warn | Pass) -> list[Step]:
    """The rule, with this in place of its edits to the pod. Its other warnings still stand."""
    outcomes = rule.run(context.pod, context)
    return list(carry_out(rule.name, (instead if _changes_the_pod(o) else o for o in outcomes)))


def has_edit(steps: Iterable[Step]) -> bool:
    return any(_changes_the_pod(outcome) for _, outcome in steps)


def _changes_the_pod(outcome: Outcome) -> bool:
    return isinstance(outcome, Edit) and outcome.about is None


def _obstacle(edit: Edit) -> Place | None:
    for operation in edit.operations:
        target = operation.target
        if isinstance(operation, Set) and isinstance(target.value, (dict, list)):
            return target
        if obstacle := target.obstacle:
            return obstacle
    return None
