"""Kubernetes' own workloads, and the controllers that stand in for them."""

from postrender.kube.kinds.columns import DAEMONS, PODS, Template, job, rows

_KUBERNETES = "Kubernetes 1.34"
_ARGO = "argoproj/argo-rollouts 9f8d111", "argoproj.io"
_KRUISE = "openkruise/kruise 07169cf", "apps.kruise.io"
_AGONES = "googleforgames/agones b19d5fe", "agones.dev"


def _broadcast(path: str) -> Template:
    return Template(path, "job", count=(), controller="BroadcastJob")


def _united(form: str, controller: str | None = None) -> Template:
    path = f"spec.template.{form}Template.spec.template"
    return Template(path, count=("spec.replicas",), controller=controller)


def _game_server(path: str) -> Template:
    return Template(path, "managed", ("spec.replicas",), "GameServer", container_field="container")


ROWS = (
    *rows(_KUBERNETES, "", "Pod", Template("", "bare")),
    *rows(_KUBERNETES, "", "ReplicationController", PODS),
    *rows(_KUBERNETES, "apps", "Deployment ReplicaSet StatefulSet", PODS),
    *rows(_KUBERNETES, "apps", "DaemonSet", DAEMONS),
    *rows(_KUBERNETES, "batch", "Job", job("spec.template")),
    *rows(_KUBERNETES, "batch", "CronJob", job("spec.jobTemplate.spec.template")),
    *rows("openshift/api 2a3d739", "apps.openshift.io", "DeploymentConfig", PODS),
    *rows(*_ARGO, "Rollout", PODS),
    *rows(*_ARGO, "Experiment", Template("spec.templates[].template")),
    *rows(
        *_ARGO,
        "AnalysisTemplate ClusterAnalysisTemplate",
        job("spec.metrics[].provider.job.spec.template"),
    ),
    *rows(*_KRUISE, "CloneSet", Template("spec.template", controller="CloneSet")),
    *rows(*_KRUISE, "StatefulSet", PODS),
    *rows(*_KRUISE, "DaemonSet", DAEMONS),
    *rows(*_KRUISE, "BroadcastJob", _broadcast("spec.template")),
    *rows(
        *_KRUISE,
        "AdvancedCronJob",
        job("spec.template.jobTemplate.spec.template"),
        _broadcast("spec.template.broadcastJobTemplate.spec.template"),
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
    *rows(*_AGONES, "Fleet GameServerSet", _game_server("spec.template.spec.template")),
)
