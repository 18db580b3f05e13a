"""One pod through the rules, with the safeguards that hold for all of them."""

from collections.abc import Iterator, Sequence

from postrender.engine.steps import Step, carry_out, changes_the_pod
from postrender.kube.admission import budget_faults, is_constrained
from postrender.kube.pods import Pod
from postrender.kube.scheduling import as_written, pod_budget
from postrender.rules.context import Context
from postrender.rules.opt_out import OptOut
from postrender.rules.outcomes import Outcomes, Pass, Rule, Warn

_HOOKS = ("helm.sh/hook", "argocd.argoproj.io/hook")


def rewrite_pod(context: Context, rules: Sequence[Rule]) -> list[Step]:
    pod = context.pod
    opt_out = OptOut(context.settings, pod.owner.metadata, pod.metadata)
    steps: list[Step] = [("", warning) for warning in opt_out.warnings]
    for rule in rules:
        if cause := opt_out.cause(rule.name):
            steps.append((rule.name, Pass(f"{cause} skips it")))
        elif pod.is_frozen:
            message = "its revision template has a name, so Knative would refuse any change to it"
            steps += _held_back(
                rule, context, Warn("named-revision", message, pod.metadata / "name")
            )
        elif rule.resizes and is_constrained(pod, context.cluster):
            steps += _unless_refused(rule, context)
        else:
            steps += carry_out(rule.name, rule.run(pod, context))
    if _is_immutable(pod) and any(changes_the_pod(outcome) for _, outcome in steps):
        message = f"it is changed, and an existing {pod.owner.kind} can't be updated in place"
        steps.append(("", Warn("immutable-object", message, pod.owner.place)))
    return steps


def _held_back(rule: Rule, context: Context, why: Warn) -> Iterator[Step]:
    """The rule, with this warning in place of its edits to the pod."""

    def outcomes() -> Outcomes:
        for outcome in rule.run(context.pod, context):
            yield why if changes_the_pod(outcome) else outcome

    return carry_out(rule.name, outcomes())


def _unless_refused(rule: Rule, context: Context) -> list[Step]:
    pod = context.pod
    before = _refusals(context)
    undo = pod.owner.place.checkpoint()
    steps = list(carry_out(rule.name, rule.run(pod, context)))
    for was_refused, reason in zip(before, _refusals(context), strict=True):
        if reason and not was_refused:
            undo()
            context.forget_forecast()
            message = f"the rule {rule.name} is not applied, as then {reason}"
            return list(_held_back(rule, context, Warn("would-be-refused", message, pod.spec)))
    return steps


def _refusals(context: Context) -> tuple[str | None, str | None]:
    """Why the template would be refused as it is written, and why its pods would be."""
    written = budget_faults(pod_budget(context.pod, context.cluster), as_written(context.pod))
    injected = [refusal.reason for refusal in context.forecast.refusals()]
    context.forget_forecast()
    return next(written, None), next(iter(injected), None)


def _is_immutable(pod: Pod) -> bool:
    owner = pod.owner
    is_recreated = not owner.name or any(hook in owner.annotations for hook in _HOOKS)
    return pod.kind.update == "refused" and not is_recreated
