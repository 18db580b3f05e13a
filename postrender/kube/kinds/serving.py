"""Knative and KServe."""

from postrender.kube.kinds.columns import Template, rows


def _component(name: str, parent: str = "spec") -> Template:
    return Template(
        f"{parent}.{name}",
        count=(f"{name}.minReplicas",),
        pick="model",
        inline=True,
        inherits="metadata",
        platform="kserve",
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

ROWS = (
    *rows(
        "knative/serving 98e5ef9 (1.23)",
        "serving.knative.dev",
        "Configuration Service",
        Template("spec.template", count=(), pick="serving", platform="knative"),
    ),
    *rows(
        "kserve/kserve aaac4e2 (0.20)",
        "serving.kserve.io",
        "InferenceService",
        *map(_component, ("predictor", "transformer", "explainer")),
        _component("predictor", parent="spec.canary[]"),
        _WORKER,
    ),
)
