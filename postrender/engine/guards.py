"""One pod through the rules, with the safeguards that hold for all of them."""

from collections.abc import Sequence

from postrender.engine import existing, readings
from postrender.engine.steps import Step, carry_out, has_edit, held_back
from postrender.kube.admission import Refusal
from postrender.rules import effect, updates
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

    if counterpart := existing.counterpart(context):
        # Skipped rules too: taking their earlier work away would be an update as well.
        for rule in rules:
            steps += existing.repeat(rule, context, counterpart)
            steps += held_back(rule, context, Pass(existing.WHY)) if rule in wanted else ()
    elif pod.is_frozen:
        message = "its revision template has a name, so Knative would refuse any change to it"
        why = Warn("named-revision", message, pod.metadata / "name")
        steps += (step for rule in wanted for step in held_back(rule, context, why))
    else:
        steps += _guarded(wanted, context)
    if wanted and context.cluster.file.is_given:
        steps += carry_out("", effect.warnings(context, [rule.name for rule in wanted]))
    return steps


def _guarded(rules: Sequence[Rule], context: Context) -> list[Step]:
    steps = _settled([rule for rule in rules if rule.resizes], context)
    steps += _run([rule for rule in rules if not rule.resizes], context)
    if has_edit(steps):
        steps += carry_out("", updates.warnings(context))
    return steps


def _run(rules: Sequence[Rule], context: Context) -> list[Step]:
    pod = context.pod
    return [step for rule in rules for step in carry_out(rule.name, rule.run(pod, context))]


def _settled(rules: Sequence[Rule], context: Context) -> list[Step]:
    """A rule that balked may go ahead after another's edit. Don't leave that to a second run."""
    steps = latest = _resize(rules, context)
    for _ in rules:
        if not _may_go_further(latest):
            break
        latest = _resize(rules, context)
        gone_ahead = _editors(latest)
        steps = [step for step in steps if step[0] not in gone_ahead or has_edit([step])]
        steps += (step for step in latest if step[0] in gone_ahead)
    return steps


def _may_go_further(steps: list[Step]) -> bool:
    editors = _editors(steps)
    return any(isinstance(outcome, Warn) and editors - {rule} for rule, outcome in steps)


def _editors(steps: list[Step]) -> set[str]:
    return {step[0] for step in steps if has_edit([step])}


def _resize(rules: Sequence[Rule], context: Context) -> list[Step]:
    if readings.is_constrained(context):
        return _Acceptance(context).keep(rules)
    return _run(rules, context)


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
        for rule in rules:
            outcome = self._attempt([rule])
            steps += self._left_out(rule, outcome) if isinstance(outcome, Refusal) else outcome
        return steps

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

    def _left_out(self, rule: Rule, refusal: Refusal) -> list[Step]:
        message = f"the rule {rule.name} is not applied, as then {refusal.reason}"
        why = Warn("would-be-refused", message, self._context.pod.spec)
        return held_back(rule, self._context, why)
