"""One pod through the rules, with the safeguards that hold for all of them."""

from collections.abc import Iterator, Sequence

from postrender.engine import readings
from postrender.engine.steps import Step, carry_out, has_edit, held_back
from postrender.kube.admission import Refusal
from postrender.rules import updates
from postrender.rules.context import Context
from postrender.rules.opt_out import OptOut
from postrender.rules.outcomes import Pass, Rule, Warn


def rewrite_pod(context: Context, rules: Sequence[Rule]) -> list[Step]:
    pod = context.pod
    opt_out = OptOut(context.settings, pod.owner.metadata, pod.metadata)
    steps: list[Step] = [("", warning) for warning in opt_out.warnings]
    wanted = []
    for rule in rules:
        if cause := opt_out.cause(rule.name):
            steps.append((rule.name, Pass(f"{cause} skips it")))
        else:
            wanted.append(rule)

    if pod.is_frozen:
        message = "its revision template has a name, so Knative would refuse any change to it"
        why = Warn("named-revision", message, pod.metadata / "name")
        return steps + [step for rule in wanted for step in held_back(rule, context, why)]
    resizing = [rule for rule in wanted if rule.resizes]
    if readings.is_constrained(context):
        steps += _Acceptance(context).keep(resizing)
    else:
        steps += _run(resizing, context)
    steps += _run([rule for rule in wanted if not rule.resizes], context)
    if has_edit(steps):
        steps += (("", warning) for warning in updates.warnings(context))
    return steps


def _run(rules: Sequence[Rule], context: Context) -> list[Step]:
    pod = context.pod
    return [step for rule in rules for step in carry_out(rule.name, rule.run(pod, context))]


class _Acceptance:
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
        left_out: dict[Rule, Refusal] = {}
        waiting = list(rules)
        while waiting:
            rule = waiting.pop(0)
            outcome = self._attempt([rule])
            if isinstance(outcome, Refusal):
                left_out[rule] = outcome
                continue
            steps += outcome
            if has_edit(outcome):  # the others may fit now, as a second run would find
                waiting, left_out = [*waiting, *left_out], {}
        return steps + list(self._warn_of(left_out))

    def _attempt(self, rules: Sequence[Rule]) -> list[Step] | Refusal:
        undo = self._context.pod.owner.place.checkpoint()
        steps = _run(rules, self._context)
        if not has_edit(steps):
            return steps
        after = readings.refusals(self._context, self._guesses)
        if refusal := readings.first_new(self._refusals, after):
            undo()
            return refusal
        self._refusals = after
        return steps

    def _warn_of(self, left_out: dict[Rule, Refusal]) -> Iterator[Step]:
        for rule, refusal in left_out.items():
            message = f"the rule {rule.name} is not applied, as then {refusal.reason}"
            why = Warn("would-be-refused", message, self._context.pod.spec)
            yield from held_back(rule, self._context, why)
