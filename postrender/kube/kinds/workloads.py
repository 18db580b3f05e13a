"""Kubernetes' own workloads, and the controllers that stand in for them."""

from postrender.kube.kinds.columns import DAEMONS, PODS, Kind, Life, Template, job, rows

_OPENSHIFT = "openshift/api 2a3d739"
_ARGO = "argoproj/argo-rollouts 9f8d111", "argoproj.io"
_KRUISE = "openkruise/kruise 07169cf", "apps.kruise.io"
_AGONES = "googleforgames/agones b19d5fe", "agones.dev"


# The controllers that the cluster autoscaler 1.36 knows, by kind alone. A Node has static pods.
_LIFE_UNDER: dict[str, Life] = {
    "ReplicaSet": "service",
    "ReplicationController": "service",
    "StatefulSet": "service",
    "DaemonSet": "daemon",
    "Node": "daemon",
    "Job": "job",
}


def controlled_by(controller: str) -> Template:
    """A Pod that a controller of this kind has made."""
    unknown = None if controller in _LIFE_UNDER else controller
    return Template("", _LIFE_UNDER.get(controller, "service"), count=(), controller=unknown)


_ANALYSIS = job("spec.metrics[].provider.job.spec.template")


def _broadcast(path: str) -> Template:
    return Template(path, "job", count=(), controller="BroadcastJob")


def _united(form: str, controller: str | None = None) -> Template:
    path = f"spec.template.{form}Template.spec.template"
    return Template(path, count=("spec.replicas",), controller=controller)


def _game_server(path: str) -> Template:
    return Template(
        path, "managed", ("spec.replicas",), controller="GameServer", container_field="container"
    )


def _built_in(group: str, kinds: str, template: Template, update: str = "applied") -> list[Kind]:
    return rows("Kubernetes 1.34", group, kinds, template, built_in=True, plain=True, update=update)


ROWS = (
    *_built_in("", "Pod", Template("", "bare"), update="refused"),
    *_built_in("", "ReplicationController", PODS),
    *_built_in("apps", "Deployment ReplicaSet StatefulSet", PODS),
    *_built_in("apps", "DaemonSet", DAEMONS),
    *_built_in("batch", "Job", job("spec.template"), update="refused"),
    *_built_in("batch", "CronJob", job("spec.jobTemplate.spec.template")),
    *rows(_OPENSHIFT, "apps.openshift.io", "DeploymentConfig", PODS, plain=True),
    *rows(_OPENSHIFT, "", "DeploymentConfig", PODS, plain=True),  # `oc` still maps this to that
    *rows(*_ARGO, "Rollout", PODS, plain=True),
    *rows(*_ARGO, "Experiment", Template("spec.templates[].template")),
    *rows(*_ARGO, "AnalysisTemplate", _ANALYSIS),
    *rows(*_ARGO, "ClusterAnalysisTemplate", _ANALYSIS, cluster_scoped=True),
    *rows(*_KRUISE, "CloneSet", Template("spec.template", controller="CloneSet"), plain=True),
    *rows(*_KRUISE, "StatefulSet", PODS, plain=True),
    *rows(*_KRUISE, "DaemonSet", DAEMONS, plain=True),
    *rows(*_KRUISE, "BroadcastJob", _broadcast("spec.template"), plain=True),
    *rows(
        *_KRUISE,
        "AdvancedCronJob",
        job("spec.template.jobTemplate.spec.template"),
        _broadcast("spec.template.broadcastJobTemplate.spec.template"),
        update="refused",
    ),
    *rows(
        *_KRUISE,
        "UnitedDeployment",
        *map(_united, ("statefulSet", "advancedStatefulSet", "deployment")),
        _united("cloneSet", controller="CloneSet"),
    ),
    *rows(
        "kubernetes-sigs/lws 060ab4d",
        "leaderworkerset.x-k8s.io",
        "LeaderWorkerSet",
        Template("spec.leaderWorkerTemplate.leaderTemplate", count=("spec.replicas",)),
        Template("spec.leaderWorkerTemplate.workerTemplate", count=()),
    ),
    *rows(*_AGONES, "GameServer", _game_server("spec.template")),
    *rows(*_AGONES, "Fleet", _game_server("spec.template.spec.template")),
    *rows(*_AGONES, "GameServerSet", _game_server("spec.template.spec.template"), update="refused"),
)
