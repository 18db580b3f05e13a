"""The guard that takes a rule back where it would get the pod refused."""

from collections.abc import Sequence

from postrender.engine import readings
from postrender.engine.steps import Step, has_edit, held_back, run_all
from postrender.kube.admission import Refusal
from postrender.rules.context import Context
from postrender.rules.outcomes import Rule, Warn


class Acceptance:
    """A pod that would be accepted must still be, under every reading of what is not known."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._guesses = context.forecast.guesses()
        self._refusals = readings.refusals(context, self._guesses)

    def keep(self, rules: Sequence[Rule]) -> list[Step]:
        """All of the rules if the pod that they make together fits; else each one that does."""
        outcome = self._attempt(rules)
        if not isinstance(outcome, Refusal):
            return outcome
        steps: list[Step] = []
        for rule in rules:
            outcome = self._attempt([rule])
            steps += self._left_out(rule, outcome) if isinstance(outcome, Refusal) else outcome
        return steps

    def _attempt(self, rules: Sequence[Rule]) -> list[Step] | Refusal:
        undo = self._context.pod.owner.place.checkpoint()
        steps = run_all(rules, self._context)
        if not has_edit(steps):
            return steps
        after = readings.refusals(self._context, self._guesses)
        if refusal := readings.first_new(self._refusals, after):
            undo()
            return refusal
        self._refusals = after
        return steps

    def _left_out(self, rule: Rule, refusal: Refusal) -> list[Step]:
        message = f"the rule {rule.name} is not applied, as then {refusal.reason}"
        why = Warn("would-be-refused", message, self._context.pod.spec)
        return held_back(rule, self._context, why)
