"""KServe's InferenceService, whose components hold the pod's fields themselves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from postrender.kube.kinds.columns import Template, rows
from postrender.kube.kinds.knative import MIN_SCALE
from postrender.kube.requirements import Sizes, defaults, sizes_at

if TYPE_CHECKING:
    from postrender.kube.cluster import Cluster
    from postrender.kube.objects import Object
    from postrender.kube.pods import Container, Pod

_MODE = "serving.kserve.io/deploymentMode"
_CONTAINER = "kserve-container"
_MODELS = (
    *("model", "sklearn", "xgboost", "tensorflow", "pytorch", "triton", "onnx", "huggingface"),
    *("pmml", "lightgbm", "paddle", "art"),
)
# config/runtimes, and `resource` in config/configmap/inferenceservice.yaml.
_RUNTIME = defaults(
    "KServe runtime default", cpu="1", memory="2Gi", cpu_limit="1", memory_limit="2Gi"
)
_CUSTOM = defaults("KServe default", cpu="200m", memory="512Mi", cpu_limit="1", memory_limit="2Gi")


def _main_sizes(pod: "Pod", main: "Container | None", cluster: "Cluster") -> Sizes:
    filled = _RUNTIME if pod.keyed_container else _CUSTOM
    return filled | (sizes_at(main.resources) if main else {})


def _default_names(containers: "Sequence[Container]") -> list[str]:
    return [container.name or _CONTAINER for container in containers]


def _is_serverless(pod: "Pod", default_mode: str) -> bool:
    mode = pod.owner.annotations.get(_MODE, default_mode)
    return mode in ("Knative", "Serverless") and not (pod.spec / "workerSpec").mapping


def _runs_in_shared_pods(service: "Object") -> bool:
    return service.annotations.get(_MODE) == "ModelMesh"


def _component(name: str, parent: str = "spec") -> Template:
    return Template(
        f"{parent}.{name}",
        count=(f"{name}.minReplicas",),
        floor_annotations=MIN_SCALE,
        container=_CONTAINER,
        pick="first",
        container_keys=_MODELS,
        default_names=_default_names,
        inline=True,
        inherits="metadata",
        serverless=_is_serverless,
        fetches_model=True,
        defaults=_CUSTOM,
        main_sizes=_main_sizes,
    )


# It has no annotations of its own, and runs only in Standard mode.
_WORKER = Template(
    "spec.predictor.workerSpec",
    count=(),
    container="worker-container",
    overlay="by-name",
    inline=True,
    metadata="spec.predictor",
    inherits="metadata",
)

ROWS = rows(
    "kserve/kserve aaac4e2 (0.20)",
    "serving.kserve.io",
    "InferenceService",
    *map(_component, ("predictor", "transformer", "explainer")),
    _component("predictor", parent="spec.canary[]"),
    _WORKER,
    lacks_pods=_runs_in_shared_pods,
)
