"""The Prometheus operator, whose objects have the pod's fields in their own spec."""

from msgspec.structs import replace

from postrender.kube.kinds.columns import Kind, Template, rows
from postrender.kube.requirements import Sizes, defaults
from postrender.yamltext import Place

_RELOADER = defaults(
    "operator default", cpu="10m", memory="50Mi", cpu_limit="10m", memory_limit="50Mi"
)
_SMALL = defaults("operator default", memory="200Mi")


def _in_its_mode(agent: Template, spec: Place) -> Template:
    if (spec / "mode").value == "DaemonSet":
        return replace(agent, life="daemon", count=(), volumes=())
    return agent


def _server(kind: str, container: str, data: str, sizes: Sizes) -> list[Kind]:
    pod = Template(
        "spec",
        count=("spec.replicas", "spec.shards"),
        varies=_in_its_mode,
        container=container,
        overlay="opaque",
        inline=True,
        metadata="spec.podMetadata",
        sized_by="spec.resources",
        defaults=sizes,
        companions={"config-reloader": _RELOADER},
        volumes=(data,),
        storage="spec.storage",
    )
    return rows("prometheus-operator 6adcebc", "monitoring.coreos.com", kind, pod)


ROWS = (
    *_server("Prometheus", "prometheus", "prometheus-{name}-db", {}),
    *_server("PrometheusAgent", "prometheus", "prom-agent-{name}-db", {}),
    *_server("Alertmanager", "alertmanager", "alertmanager-{name}-db", _SMALL),
    *_server("ThanosRuler", "thanos-ruler", "thanos-ruler-{name}-data", _SMALL),
)
