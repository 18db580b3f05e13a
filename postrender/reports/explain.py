"""`explain`: each pod as it will run, with and without the filter. The formats all show this."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from postrender.engine.run import Run
from postrender.kube import drain
from postrender.kube.pods import Pod
from postrender.kube.replicas import Replicas, replicas_of
from postrender.kube.requirements import SLOTS, Size, Sizes, Slot
from postrender.kube.scheduling import COMPUTE, Running, pod_budget, pod_total, qos_class
from postrender.messages import Finding
from postrender.rules.context import Context
from postrender.rules.outcomes import Move, Set
from postrender.yamltext import Place

COLUMNS = SLOTS[:4]


class State(Struct, frozen=True):
    """One pod after injection. Totals are in thousandths, and None is no limit."""

    containers: list[Running]
    budget: Sizes
    totals: dict[Slot, int | None]
    qos: str
    node: drain.Verdict

    @property
    def unseen_sources(self) -> list[str]:
        """The defaults that it rests on, which the cluster may have changed."""
        sizes = (size for container in self.containers for size in container.sizes.values())
        return [size.source for size in sizes if size.place is None]

    def request(self, resource: str) -> int:
        return self.totals["requests", resource] or 0

    def sidecar_request(self, resource: str) -> int:
        sidecars = (c for c in self.containers if c.sidecar and c.long_running)
        return sum(container.milli(("requests", resource)) for container in sidecars)


class PodReport(Struct, frozen=True):
    pod: Pod
    title: str
    replicas: Replicas
    before: State
    after: State
    assumptions: list[str]


class Sum(Struct, frozen=True):
    """Over all replicas."""

    requests: dict[str, int]
    sidecars: dict[str, int]
    pinning: int


class Explanation(Struct, frozen=True):
    pods: list[PodReport]
    findings: Sequence[Finding]
    before: Sum
    after: Sum

    @property
    def replicas(self) -> int:
        return sum(report.replicas.count for report in self.pods)

    @property
    def unpinned(self) -> int:
        freed = (r for r in self.pods if r.before.node.blocks and not r.after.node.blocks)
        return sum(report.replicas.count for report in freed)

    @property
    def assumptions(self) -> list[str]:
        return list(dict.fromkeys(text for report in self.pods for text in report.assumptions))


def explanation(unfiltered: Run, run: Run, findings: Sequence[Finding]) -> Explanation:
    written = {
        operation.target: "moved" if change.rule == "resources" else "config"
        for change, _, edit in run.journal.edits
        for operation in edit.operations
        if isinstance(operation, Move)
        or (isinstance(operation, Set) and isinstance(operation.value, str))
    }
    reports = []
    for (old, old_context), (pod, context) in zip(unfiltered.pods, run.pods, strict=True):
        replicas = replicas_of(pod, run.cluster)
        before = _state(old, old_context, replicas, {})
        after = _state(pod, context, replicas, written)
        assumptions = _assumptions(context, replicas, before, after)
        reports.append(PodReport(pod, _title(pod), replicas, before, after, assumptions))
    before_sum = _sum([(report.before, report.replicas.count) for report in reports])
    after_sum = _sum([(report.after, report.replicas.count) for report in reports])
    return Explanation(reports, findings, before_sum, after_sum)


def _title(pod: Pod) -> str:
    path = pod.template.path
    if len(pod.kind.templates) == 1 and "[]" not in path and "*" not in path:
        return str(pod.owner)
    return f"{pod.owner} {pod.owner.path_to(pod.place).removeprefix('spec.')}"


def _state(pod: Pod, context: Context, replicas: Replicas, written: dict[Place, str]) -> State:
    forecast, budget = context.forecast, pod_budget(pod, context.cluster)
    containers = [
        replace(c, sizes={slot: _attributed(size, written) for slot, size in c.sizes.items()})
        for c in forecast.containers()
    ]
    totals = {slot: pod_total(containers, budget, slot) for slot in COLUMNS}
    volumes = forecast.scratch_volumes() + forecast.app_volumes()
    node = drain.verdict(pod, volumes, replicas.count, context.cluster)
    return State(containers, budget, totals, qos_class(containers, budget), node)


def _attributed(size: Size, written: dict[Place, str]) -> Size:
    """A value that stands where the filter wrote is the filter's, not the manifest's."""
    place = size.place
    while place and place.path:
        if place in written:
            return replace(size, source=written[place])
        place = place.parent
    return size


def _assumptions(context: Context, replicas: Replicas, *states: State) -> list[str]:
    unseen = dict.fromkeys(source for state in states for source in state.unseen_sources)
    texts = [f"{source}s are the shipped ones; the cluster's may differ" for source in unseen]
    for injector, injection in context.forecast.injections:
        if not injection.certain:
            texts.append(f"a pod that shows the wish for {injector.name} gets it")
        if injection.native is None:
            texts.append(f"{injector.name} is a regular sidecar, as its `native` is not set")
    if context.cluster.version is None and any(state.budget for state in states):
        texts.append("pod-level resources count as a budget, as they do from Kubernetes 1.34")
    return [*texts, *filter(None, [replicas.assumption])]


def _sum(states: list[tuple[State, int]]) -> Sum:
    return Sum(
        {r: sum(state.request(r) * count for state, count in states) for r in COMPUTE},
        {r: sum(state.sidecar_request(r) * count for state, count in states) for r in COMPUTE},
        sum(count for state, count in states if state.node.blocks),
    )
