"""One pod through the rules, with the safeguards that hold for all of them."""

from collections.abc import Sequence

from postrender.config import Config
from postrender.engine.journal import Journal
from postrender.kube.admission import budget_faults, is_constrained
from postrender.kube.cluster import Cluster
from postrender.kube.objects import Object
from postrender.kube.pods import Pod
from postrender.kube.scheduling import as_written, pod_budget
from postrender.rules import knative_defaults
from postrender.rules.context import Context, settings_for
from postrender.rules.opt_out import SKIP, opted_out
from postrender.rules.outcomes import Edit, Pass, Rule, Warn

_HOOKS = ("helm.sh/hook", "argocd.argoproj.io/hook")


def rewrite_pod(pod: Pod, context: Context, rules: Sequence[Rule], journal: Journal) -> None:
    owner, ignore = pod.owner, context.settings.ignore
    skipped, warnings = opted_out(owner.metadata, pod.metadata)
    changes = len(journal.changes)
    for warning in warnings:
        journal.warn(warning, owner, ignore)
    for rule in rules:
        if rule.name in skipped or context.settings.skips(rule.name):
            cause = f"its `{SKIP}` annotation" if rule.name in skipped else "an override"
            journal.record(rule.name, Pass(f"{cause} skips it"), owner, ignore)
        elif rule.resizes and is_constrained(pod, context.cluster):
            _run_unless_refused(rule, pod, context, journal)
        else:
            _run(rule, pod, context, journal)
    if len(journal.changes) > changes and _is_immutable(owner):
        message = f"it is changed, and an existing {owner.kind} can't be updated in place"
        remedy = "Delete the old one first, or `skip` it in an override"
        journal.warn(Warn("immutable-object", message, remedy, owner.place), owner, ignore)


def _run(rule: Rule, pod: Pod, context: Context, journal: Journal) -> None:
    for outcome in rule.run(pod, context):
        about = None if isinstance(outcome, Pass) else outcome.about
        ignore = (context.settings_with(about) if about else context.settings).ignore
        if isinstance(outcome, Edit) and not about and pod.revision_name:
            message = "its revision template has a name, so Knative would refuse any change to it"
            remedy = "Remove spec.template.metadata.name, or `skip` it in an override"
            warning = Warn("named-revision", message, remedy, pod.metadata / "name")
            journal.warn(warning, pod.owner, ignore)
            return
        journal.record(rule.name, outcome, pod.owner, ignore)


def _run_unless_refused(rule: Rule, pod: Pod, context: Context, journal: Journal) -> None:
    """A pod that would have been accepted must still be, under its budget and LimitRanges."""
    before = _refusals(pod, context)
    undo = pod.owner.place.checkpoint()
    changes, findings = len(journal.changes), len(journal.findings)
    _run(rule, pod, context, journal)
    if len(journal.changes) == changes:
        return
    stages = zip(before, _refusals(pod, context), strict=True)
    if reason := next((new for old, new in stages if new and not old), None):
        undo()
        journal.forget_since(changes, findings)
        message = f"the rule {rule.name} is not applied, as then {reason}"
        remedy = "Give it sizes that fit, in the manifest or in an override"
        warning = Warn("would-be-refused", message, remedy, pod.spec)
        journal.warn(warning, pod.owner, context.settings.ignore)


def _refusals(pod: Pod, context: Context) -> tuple[str | None, str | None]:
    """Why the template would be refused as it is written, and why its pods would be."""
    written = budget_faults(pod_budget(pod, context.cluster), as_written(pod))
    injected = (refusal.reason for refusal in context.fresh_forecast().refusals())
    return next(written, None), next(injected, None)


def _is_immutable(owner: Object) -> bool:
    recreated = not owner.name or any(hook in owner.annotations for hook in _HOOKS)
    return (owner.group, owner.kind) in (("", "Pod"), ("batch", "Job")) and not recreated


def rewrite_knative_config(
    holder: Object, config: Config, cluster: Cluster, journal: Journal
) -> None:
    settings = settings_for(config, holder)
    skipped, warnings = opted_out(holder.metadata)
    skips = "sidecars" in skipped or settings.skips("sidecars")
    for outcome in warnings if skips else knative_defaults.fill(holder, settings, cluster):
        journal.record("sidecars", outcome, holder, settings.ignore)
