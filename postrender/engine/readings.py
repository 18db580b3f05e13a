"""Why a pod would be refused, under every reading of what is not known."""

from collections.abc import Hashable, Iterator
from itertools import product
from typing import TypeAlias

from postrender.injectors.forecast import Guess
from postrender.kube.admission import Refusal, budget_faults, possible_policies
from postrender.kube.requirements import Sizes
from postrender.kube.scheduling import as_written, pod_budget
from postrender.rules.context import Context

# By the reading and the cause.
Refusals: TypeAlias = dict[tuple[Hashable, ...], Refusal]


def is_constrained(context: Context) -> bool:
    """Whether a size can get the pod refused for a reason that the rule itself doesn't see."""
    pod, cluster = context.pod, context.cluster
    has_policy = not all(policy.is_empty for policy in possible_policies(pod, cluster))
    return not pod.is_live and (
        has_policy or bool(pod.template.defaults or pod_budget(pod, cluster))
    )


def refusals(context: Context, guesses: list[Guess]) -> Refusals:
    pod = context.pod
    found: Refusals = {}
    context.forget_forecast()
    policies = possible_policies(pod, context.cluster)
    for version, budget in enumerate(_budgets(context)):
        # The workload is validated too, before anything is injected into its pods.
        for refusal in budget_faults(
            budget, as_written(pod), in_template=pod.place != pod.owner.place
        ):
            found[version, "as written", _fault(refusal, context)] = refusal
        for guess, (place, policy) in product(guesses, enumerate(policies)):
            for order, floor in enumerate(policy.ranges.floors):
                containers = context.forecast.containers(guess, floor)
                for refusal in policy.refusals(pod, containers, budget):
                    found[version, (guess, place, order), _fault(refusal, context)] = refusal
    context.forget_forecast()
    return found


def first_new(before: Refusals, after: Refusals) -> Refusal | None:
    """An earlier refusal excuses only itself, as it may rest on a reading that is wrong."""
    for key, refusal in after.items():
        if key not in before:
            return refusal
    return None


def _fault(refusal: Refusal, context: Context) -> tuple[Hashable, ...]:
    """What makes two refusals the same. As a rule, another size is another fault.

    The exception is a pod-level block that nothing shows to be a budget: neither the version nor
    `podLevel`. If the pod breaks it already, it is taken for a slip that the cluster drops.
    """
    may_be_a_slip = (
        context.cluster.version is None and context.settings.resources.pod_level != "keep"
    )
    if refusal.code == "over-pod-budget" and may_be_a_slip:
        return refusal.code, refusal.cause
    return refusal.code, refusal.cause, refusal.amounts


def _budgets(context: Context) -> Iterator[Sizes]:
    """A server of unknown version may honour a pod-level block, or drop it."""
    yield pod_budget(context.pod, context.cluster)
    if context.cluster.version is None:
        yield {}
