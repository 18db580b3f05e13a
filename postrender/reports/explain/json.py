"""`explain` for programs. docs/reports.md describes the shape, which only ever grows."""

from typing import Any

from postrender.kube.quantity import from_milli
from postrender.kube.requirements import SECTIONS, Sizes, Slot
from postrender.kube.scheduling import COMPUTE, FinalContainer
from postrender.reports.explain.model import Explanation, PodReport, State, Sum


def data(explained: Explanation) -> dict[str, Any]:
    before, after = explained.before, explained.after
    return {
        "pods": [_pod(report) for report in explained.pods],
        "summary": {
            "pods": explained.replicas,
            "before": _sum(before),
            "after": _sum(after),
            "saved": _amounts({r: before.requests[r] - after.requests[r] for r in COMPUTE}),
            "unpinned": explained.unpinned,
        },
        "findings": explained.findings,
        "errors": explained.errors,
    }


def _pod(report: PodReport) -> dict[str, Any]:
    owner = report.owner
    return {
        "kind": owner.kind,
        "namespace": owner.namespace,
        "name": owner.name,
        "path": report.location.field or "",
        "app": report.location.app,
        "application": report.location.application,
        "file": report.location.file,
        "line": report.location.line,
        "replicas": report.replicas.count,
        **_state(report.after),
        "before": _state(report.before),
        "assumptions": report.assumptions,
    }


def _state(state: State) -> dict[str, Any]:
    totals = {slot: milli for slot, milli in state.totals.items() if milli is not None}
    return {
        "containers": [_container(container) for container in state.containers],
        "budget": _resources(state.budget) if state.budget else None,
        "total": _by_section({slot: str(from_milli(milli)) for slot, milli in totals.items()}),
        "qosClass": state.qos,
        "pinsNode": state.node.blocks,
        "pinCause": state.node.cause,
    }


def _container(container: FinalContainer) -> dict[str, Any]:
    return {
        "name": container.name,
        "injected": container.injected,
        "init": container.init,
        "native": container.native,
        "resources": _resources(container.sizes),
        "sources": _by_section({slot: size.origin for slot, size in container.sizes.items()}),
    }


def _resources(sizes: Sizes) -> dict[str, dict[str, str]]:
    return _by_section({slot: str(size) for slot, size in sizes.items()})


def _by_section(values: dict[Slot, str]) -> dict[str, dict[str, str]]:
    return {
        name: {r: v for (section, r), v in values.items() if section == name} for name in SECTIONS
    }


def _sum(total: Sum) -> dict[str, Any]:
    return {
        "requests": _amounts(total.requests),
        "sidecarRequests": _amounts(total.sidecars),
        "pinning": total.pinning,
    }


def _amounts(millis: dict[str, int]) -> dict[str, str]:
    return {resource: str(from_milli(milli)) for resource, milli in millis.items()}
