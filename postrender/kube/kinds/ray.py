"""KubeRay. Ray runs in the first container of each pod."""

from msgspec.structs import replace

from postrender.kube.kinds.columns import Life, Template, rows
from postrender.yamltext import Place

_RAY = "ray-project/kuberay feeaf72", "ray.io"


def _with_autoscaler_logs(head: Template, place: Place) -> Template:
    autoscales = (place.parent.parent / "enableInTreeAutoscaling").value is True
    return replace(head, volumes=("ray-logs",)) if autoscales else head


def _cluster(spec: str, life: Life = "service") -> tuple[Template, ...]:
    pod = Template("", life, controller="RayCluster", pick="first")
    return (
        replace(
            pod, path=f"{spec}.headGroupSpec.template", vital=True, varies=_with_autoscaler_logs
        ),
        replace(pod, path=f"{spec}.workerGroupSpecs[].template", count=("replicas", "numOfHosts")),
    )


def _job(spec: str) -> tuple[Template, ...]:
    submitter = Template(f"{spec}.submitterPodTemplate", "job", pick="first")
    return *_cluster(f"{spec}.rayClusterSpec", "job"), submitter


ROWS = (
    *rows(*_RAY, "RayCluster", *_cluster("spec")),
    *rows(*_RAY, "RayService", *_cluster("spec.rayClusterConfig")),
    *rows(*_RAY, "RayJob", *_job("spec")),
    *rows(*_RAY, "RayCronJob", *_job("spec.jobTemplate")),
)
