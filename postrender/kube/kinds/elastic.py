"""Elastic Cloud on Kubernetes. The lists of volumes leave out those that depend on settings."""

from msgspec.structs import replace

from postrender.kube.kinds.columns import Kind, Template
from postrender.kube.requirements import defaults


def _pod(container: str | None, sizes: tuple[str | None, ...], *volumes: str) -> Template:
    return Template(
        "spec.podTemplate",
        count=("count",),
        container=container,
        overlay="by-name",
        optional=True,
        sized_by="spec.resources",
        defaults=defaults("ECK default", *sizes),
        volumes=volumes,
    )


def _memory(size: str) -> tuple[str | None, ...]:
    return None, size, None, size


def _forms(pod: Template, *replicated: str) -> list[Template]:
    return [
        replace(pod, path="spec.daemonSet.podTemplate", life="daemon", count=()),
        *(
            replace(pod, path=f"spec.{form}.podTemplate", count=("replicas",))
            for form in replicated
        ),
    ]


def _row(group: str, kind: str, *templates: Template) -> Kind:
    return Kind(f"{group}.k8s.elastic.co", kind, templates, "elastic/cloud-on-k8s 7b93383 (3.6)")


_BEAT = replace(_pod(None, ("100m", "300Mi") * 2, "beat-data"), container_field="spec.type")
_AGENT = _pod("agent", ("200m", "400Mi") * 2, "agent-data")
_LOCAL = (f"elastic-internal-elasticsearch-{part}-local" for part in ("bin", "config", "plugins"))
_NODE = _pod("elasticsearch", _memory("2Gi"), "elasticsearch-logs", "tmp-volume", *_LOCAL)
_KIBANA_VOLUMES = ("kibana-data", "kibana-plugins", "elastic-internal-kibana-config-local")
_LOGSTASH = _pod("logstash", ("1", "2Gi", "2", "2Gi"), "logstash-logs", "config")
_REGISTRY = _pod("package-registry", ("500m", "1Gi", "1", "4Gi"))

ROWS = (
    _row("beat", "Beat", *_forms(_BEAT, "deployment")),
    _row("agent", "Agent", *_forms(_AGENT, "deployment", "statefulSet")),
    _row(
        "elasticsearch",
        "Elasticsearch",
        replace(_NODE, path="spec.nodeSets[].podTemplate", sized_by="resources"),
    ),
    _row("kibana", "Kibana", _pod("kibana", _memory("2Gi"), *_KIBANA_VOLUMES)),
    _row(
        "apm", "ApmServer", _pod("apm-server", _memory("512Mi"), "config-volume", "apmserver-data")
    ),
    _row("enterprisesearch", "EnterpriseSearch", _pod("enterprise-search", _memory("4Gi"), "logs")),
    _row("maps", "ElasticMapsServer", _pod("maps", _memory("200Mi"), "logs")),
    _row("logstash", "Logstash", _LOGSTASH),
    _row("packageregistry", "PackageRegistry", _REGISTRY),
    _row("autoops", "AutoOpsAgentPolicy", _pod("autoops-agent", ("200m", "400Mi") * 2)),
)
