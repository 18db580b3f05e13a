"""Istio's sidecar injector.

Source: istio/istio 86c9f01 (1.32): pkg/kube/inject, and the webhook and the injection templates in
manifests/charts/istio-control/istio-discovery.
"""

from msgspec.structs import replace

from postrender.injectors.istio import policy, templates
from postrender.injectors.istio.names import INJECT, PROXY, is_gateway, is_placeholder
from postrender.injectors.istio.revisions import revision_named
from postrender.injectors.istio.selection import selection
from postrender.injectors.model import Absence, Injection, Injector
from postrender.injectors.settings import MeshSettings
from postrender.kube.cluster import Cluster
from postrender.kube.pods import Pod
from postrender.kube.requirements import by_slot

__all__ = ["INJECT", "ISTIO", "PROXY", "is_gateway", "is_placeholder"]


def _decide(pod: Pod, cluster: Cluster, settings: MeshSettings) -> Injection | Absence:
    """A webhook must be called, and then its revision's policy must agree."""
    selected = policy.exemption(pod) or selection(pod, cluster, settings)
    if isinstance(selected, Absence):
        return selected
    verdict: Injection | Absence = Absence("no revision is called")
    for call in selected.calls:
        revision = cluster.remember(revision_named, call.revision, call.namespace)
        own = policy.objection(pod, revision) or templates.injection(
            pod, revision, settings, selected
        )
        if isinstance(verdict, Absence):
            verdict = own
        elif isinstance(own, Injection):  # a second revision lays its template over the first's
            verdict = replace(own, fallback=verdict.fallback | own.fallback)
    return verdict


ISTIO = Injector(
    name=PROXY,
    product="Istio",
    upstream="istio/istio 86c9f01 (1.32)",
    decide=_decide,
    settings=MeshSettings,
    switch=INJECT,
    annotations=by_slot(
        "sidecar.istio.io/proxy",
        cpu="CPU",
        memory="Memory",
        cpu_limit="CPULimit",
        memory_limit="MemoryLimit",
    ),
    all_or_nothing=True,
    volumes=templates.VOLUME_NAMES,
)
