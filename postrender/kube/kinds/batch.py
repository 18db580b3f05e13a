"""Batch, training and data processing."""

from msgspec.structs import replace

from postrender.kube.kinds.columns import Kind, Life, Template, job, rows

_RAY = "ray-project/kuberay feeaf72", "ray.io"
_FLINK = Template("spec.podTemplate", container="flink-main-container", overlay="opaque")


def _ray(root: str, life: Life = "service") -> tuple[Template, Template]:
    head = Template(f"{root}.headGroupSpec.template", life, controller="RayCluster", pick="first")
    workers = f"{root}.workerGroupSpecs[].template"
    return head, replace(head, path=workers, count=("replicas", "numOfHosts"))


def _kubeflow(kind: str, prefix: str, container: str) -> list[Kind]:
    path = f"spec.{prefix}ReplicaSpecs.*.template"
    replicas = Template(path, "job", controller=kind, container=container)
    return rows("kubeflow/training-operator 1.9", "kubeflow.org", kind, replicas)


def _flink(role: str) -> Template:
    return replace(_FLINK, path=f"spec.{role}.podTemplate", inherits="spec.podTemplate.metadata")


def _spark(role: str, controller: str) -> Template:
    return Template(
        f"spec.{role}.template",
        "job",
        count=("instances",),
        controller=controller,
        container=f"spark-kubernetes-{role}",
        overlay="opaque",
        inherits=f"spec.{role}",
    )


ROWS = (
    *rows(
        "kedacore/keda 8b4f083",
        "keda.sh",
        "ScaledJob",
        job("spec.jobTargetRef.template"),
    ),
    *rows(
        "kubernetes-sigs/jobset 08dfbdf",
        "jobset.x-k8s.io",
        "JobSet",
        job(
            "spec.replicatedJobs[].template.spec.template",
            "spec.replicatedJobs[].replicas",
            "parallelism",
        ),
    ),
    *rows(*_RAY, "RayCluster", *_ray("spec")),
    *rows(*_RAY, "RayService", *_ray("spec.rayClusterConfig")),
    *rows(
        *_RAY,
        "RayJob",
        *_ray("spec.rayClusterSpec", "job"),
        Template("spec.submitterPodTemplate", "job", pick="first"),
    ),
    *_kubeflow("PyTorchJob", "pytorch", "pytorch"),
    *_kubeflow("TFJob", "tf", "tensorflow"),
    *_kubeflow("MPIJob", "mpi", "mpi"),
    *_kubeflow("XGBoostJob", "xgb", "xgboost"),
    *_kubeflow("PaddleJob", "paddle", "paddle"),
    *_kubeflow("JAXJob", "jax", "jax"),
    *rows(
        "apache/flink-kubernetes-operator 6e9caeb",
        "flink.apache.org",
        "FlinkDeployment",
        replace(_FLINK, count=()),
        _flink("jobManager"),
        _flink("taskManager"),
    ),
    *rows(
        "kubeflow/spark-operator 38082f3",
        "sparkoperator.k8s.io",
        "SparkApplication",
        _spark("driver", controller="SparkApplication"),
        _spark("executor", controller="Pod"),
    ),
)
