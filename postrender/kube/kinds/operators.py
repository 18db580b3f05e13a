"""Operators that build a pod of their own, and lay the user's fields over it."""

from postrender.kube.kinds.columns import Kind, Template, rows
from postrender.kube.requirements import defaults

_DEFAULT = "operator default"


def _monitoring(kind: str, container: str, data: str, memory: str | None = None) -> list[Kind]:
    pod = Template(
        "spec",
        count=("spec.replicas", "spec.shards"),
        container=container,
        overlay="opaque",
        inline=True,
        metadata="spec.podMetadata",
        sized_by="spec.resources",
        defaults=defaults(_DEFAULT, None, memory),
        companions={"config-reloader": defaults(_DEFAULT, "10m", "50Mi", "10m", "50Mi")},
        volumes=(data,),
    )
    return rows("prometheus-operator 6adcebc", "monitoring.coreos.com", kind, pod)


ROWS = (
    *_monitoring("Prometheus", "prometheus", "prometheus-{name}-db"),
    *_monitoring("PrometheusAgent", "prometheus", "prom-agent-{name}-db"),
    *_monitoring("Alertmanager", "alertmanager", "alertmanager-{name}-db", "200Mi"),
    *_monitoring("ThanosRuler", "thanos-ruler", "thanos-ruler-{name}-data", "200Mi"),
    *rows(
        "rabbitmq/cluster-operator 06cda8e",
        "rabbitmq.com",
        "RabbitmqCluster",
        Template(
            "spec.override.statefulSet.spec.template",
            count=("spec.replicas",),
            container="rabbitmq",
            overlay="by-name",
            sized_by="spec.resources",
            defaults=defaults(_DEFAULT, "1", "2Gi", "2", "2Gi"),
            volumes=("rabbitmq-erlang-cookie", "rabbitmq-plugins"),
        ),
    ),
    *rows(
        "grafana/grafana-operator 60d3ebd",
        "grafana.integreatly.org",
        "Grafana",
        Template(
            "spec.deployment.spec.template",
            container="grafana",
            overlay="by-name",
            defaults=defaults(_DEFAULT, "100m", "256Mi", None, "1024Mi"),
            volumes=("grafana-data", "grafana-logs", "grafana-tmp"),
        ),
    ),
    *rows(
        "cloudnative-pg a95a534",
        "postgresql.cnpg.io",
        "Pooler",
        Template(
            "spec.template",
            count=("instances",),
            container="pgbouncer",
            overlay="by-name",
            volumes=("scratch-data",),
        ),
    ),
)
