"""The cells and sentences that `explain` shows to people, in a terminal or in Markdown."""

from collections import defaultdict

from postrender.kube.requirements import Size, Sizes, request_and_limit, slot_name
from postrender.kube.scheduling import COMPUTE, FinalContainer
from postrender.reports.explain.model import COLUMNS, Explanation, PodReport, State
from postrender.reports.wording import amount, counted, percent

POD_HEADINGS = ("container", "cpu req", "mem req", "cpu limit", "mem limit", "from")
SUMMARY_HEADINGS = ("", "before", "after", "change")
_NAMES = {"cpu": "CPU", "memory": "memory"}
_BAR_WIDTH = 16


def pod_facts(report: PodReport) -> str:
    replicas = counted(report.replicas.count, "pod") + ("*" if report.replicas.assumption else "")
    before, after = report.before.qos, report.after.qos
    return f"{replicas}, {after}" + (f" (was {before})" if before != after else "")


def container_rows(state: State) -> list[list[str]]:
    rows = [_row(_label(c), c.effective, c.sizes | c.floor) for c in state.containers]
    return [*rows, _row("pod budget", state.budget, state.budget)] if state.budget else rows


def total_rows(report: PodReport) -> list[list[str]]:
    after, before = _totals(report.after), _totals(report.before)
    rows = [[_starred("pod total", report.after), *after, ""]]
    if before != after:
        rows.append([_starred("without postrender", report.before), *before, ""])
    return rows


def _totals(state: State) -> list[str]:
    totals = [(resource, state.totals[section, resource]) for section, resource in COLUMNS]
    return ["-" if milli is None else amount(resource, milli) for resource, milli in totals]


def _starred(label: str, state: State) -> str:
    return f"{label}*" if state.unseen_origins else label


def _label(container: FinalContainer) -> str:
    traits = ["injected"] if container.injected else []
    traits += ["native"] if container.native else ["init"] if container.init else []
    return f"{container.name} ({', '.join(traits)})" if traits else container.name


def _row(label: str, sizes: Sizes, given: Sizes) -> list[str]:
    cells = [_cell(sizes.get(slot)) for slot in COLUMNS]
    by_origin = defaultdict(list)
    for slot in filter(sizes.get, COLUMNS):
        by_origin[sizes[slot].origin if slot in given else "the limit"].append(slot_name(slot))
    # The commonest origin goes without saying which values it is for.
    main = max(by_origin, key=lambda origin: len(by_origin[origin]), default="")
    notes = [main, *(f"{', '.join(names)}: {s}" for s, names in by_origin.items() if s != main)]
    others = dict.fromkeys(resource for _, resource in sizes if resource not in COMPUTE)
    notes += (_other_resource(resource, sizes, main) for resource in others)
    return [label, *cells, "; ".join(filter(None, notes))]


def _cell(size: Size | None) -> str:
    return f"{size}{'*' if size.assumed else ''}" if size else "-"


def _other_resource(resource: str, sizes: Sizes, main_origin: str) -> str:
    """One with no column, as request/limit. Many charts have one everywhere, so it is short."""
    pair = request_and_limit(sizes, resource)
    origins = dict.fromkeys(size.origin for size in pair if size)
    text = f"{resource.removesuffix('-storage')} {'/'.join(str(size or '-') for size in pair)}"
    return text if list(origins) == [main_origin] else f"{text}: {', '.join(origins)}"


def shares(state: State) -> list[tuple[str, str, str, str]]:
    """For each resource requested: its name, the app's and the sidecars' bar, and a caption."""
    bars = []
    for resource in COMPUTE:
        total, sidecars = state.request(resource), state.sidecar_request(resource)
        if total > 0:
            filled = min(_BAR_WIDTH, max(sidecars > 0, round(_BAR_WIDTH * sidecars / total)))
            caption = f"{percent(sidecars, total)} sidecars"
            bars.append((_NAMES[resource], "█" * (_BAR_WIDTH - filled), "░" * filled, caption))
    return bars


def node_sentence(report: PodReport) -> str:
    before, after = report.before.node, report.after.node
    if after.blocks:
        return f"Pins its node: {after.cause}."
    if before.blocks:
        return f"No longer pins its node; the cause was: {before.cause}."
    return f"Does not pin its node: {after.cause}."


def summary_title(explained: Explanation) -> str:
    pods, templates = counted(explained.replicas, "pod"), counted(len(explained.pods), "template")
    return f"Summary: {pods} from {templates}"


def summary_rows(explained: Explanation) -> list[list[str]]:
    before, after = explained.before, explained.after
    rows = []
    for resource, name in _NAMES.items():
        totals = before.requests[resource], after.requests[resource]
        sidecars = before.sidecars[resource], after.sidecars[resource]
        for label, (old, new) in ((f"{name} requested", totals), ("  by sidecars", sidecars)):
            change = f"{amount(resource, abs(new - old))} {'saved' if new < old else 'more'}"
            rows.append(
                [label, amount(resource, old), amount(resource, new), change * (old != new)]
            )
        rows.append(["  sidecars' share", *map(percent, sidecars, totals), ""])
    freed = f"{explained.unpinned} no longer" if explained.unpinned else ""
    return [*rows, ["pods that pin a node", str(before.pinning), str(after.pinning), freed]]
