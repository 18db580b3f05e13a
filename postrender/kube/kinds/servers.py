"""Operators that build a pod of their own, and lay the user's fields over it."""

from typing import TYPE_CHECKING

from postrender.kube.kinds.columns import Template, rows
from postrender.kube.requirements import defaults

if TYPE_CHECKING:
    from postrender.kube.objects import Object

_DEFAULT = "operator default"


def _is_external(grafana: "Object") -> bool:
    return grafana.place.at("spec", "external").value is not None


ROWS = (
    *rows(
        "rabbitmq/cluster-operator 06cda8e",
        "rabbitmq.com",
        "RabbitmqCluster",
        Template(
            "spec.override.statefulSet.spec.template",
            count=("spec.replicas",),
            container="rabbitmq",
            overlay="by-name",
            optional="parents",
            sized_by="spec.resources",
            defaults=defaults(_DEFAULT, cpu="1", memory="2Gi", cpu_limit="2", memory_limit="2Gi"),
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
            optional="parents",
            defaults=defaults(_DEFAULT, cpu="100m", memory="256Mi", memory_limit="1024Mi"),
            volumes=("grafana-data", "grafana-logs", "grafana-tmp"),
        ),
        lacks_pods=_is_external,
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
            optional="template",
            reads_budget=True,  # for bootstrap-controller
            volumes=("scratch-data",),
        ),
    ),
)
