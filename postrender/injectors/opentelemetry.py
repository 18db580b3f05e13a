"""The OpenTelemetry operator's agents and its collector. Objects that we don't read size both.

Source: internal/instrumentation and pkg/sidecar.
"""

from collections.abc import Collection

from postrender.injectors.model import Injection, Injector, has_native_sidecars
from postrender.kube.cluster import Cluster
from postrender.kube.pods import Pod
from postrender.kube.volumes import Volume

_UPSTREAM = "open-telemetry/opentelemetry-operator be89444 (0.158)"
_AGENT = "opentelemetry-auto-instrumentation"
_PREFIX = "instrumentation.opentelemetry.io/inject-"
_GO = _PREFIX + "go"
_EMPTY_DIRS = {
    **{_PREFIX + name: (f"{_AGENT}-{name}",) for name in ("java", "nodejs", "python", "dotnet")},
    _PREFIX + "apache-httpd": ("otel-apache-agent", "otel-apache-conf-dir"),
    _PREFIX + "nginx": ("otel-nginx-agent", "otel-nginx-conf-dir"),
    _GO: (),
}
_COLLECTOR = "otc-container"
_COLLECTOR_SWITCH = "sidecar.opentelemetry.io/inject"


def _switched_on(keys: Collection[str], pod: Pod, cluster: Cluster) -> list[str]:
    namespace = cluster.namespace(pod.owner.namespace)
    own, inherited = pod.annotations, namespace.annotations if namespace else {}
    if own.keys().isdisjoint(keys) and not inherited:
        return []
    values = {key: own.get(key) or inherited.get(key) for key in keys}
    return [key for key, value in values.items() if value and value.lower() != "false"]


def _decide_agents(pod: Pod, cluster: Cluster, settings: object) -> Injection | None:
    switches = _switched_on(_EMPTY_DIRS, pod, cluster)
    if not switches:
        return None
    return Injection(
        reason=f"OpenTelemetry instruments it because of `{switches[0]}`",
        scratch=tuple(Volume(name) for key in switches for name in _EMPTY_DIRS[key]),
        requested=(Volume("kernel-debug", host_path=True),) if _GO in switches else (),
        opaque=(_AGENT,) if _GO in switches else (),
    )


def _decide_collector(pod: Pod, cluster: Cluster, settings: object) -> Injection | None:
    if not _switched_on([_COLLECTOR_SWITCH], pod, cluster) or pod.container(_COLLECTOR):
        return None
    return Injection(
        reason=f"OpenTelemetry injects it because of `{_COLLECTOR_SWITCH}`",
        native=has_native_sidecars(cluster),
        opaque=(_COLLECTOR,),
    )


AGENTS = Injector(
    name=_AGENT,
    product="OpenTelemetry agents",
    upstream=_UPSTREAM,
    decide=_decide_agents,
    other_annotations=tuple(_EMPTY_DIRS),
    volumes=tuple(name for names in _EMPTY_DIRS.values() for name in names),
)
COLLECTOR = Injector(
    name=_COLLECTOR,
    product="OpenTelemetry collector",
    upstream=_UPSTREAM,
    decide=_decide_collector,
    switch=_COLLECTOR_SWITCH,
)
