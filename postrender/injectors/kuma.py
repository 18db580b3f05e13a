"""Kuma, which goes by labels and has no size annotations.

Source: pkg/plugins/runtime/k8s/webhooks/injector, and the chart's cp-webhooks-and-secrets.yaml.
"""

from postrender.injectors.model import Absence, Added, Injection, Injector, has_native_sidecars
from postrender.kube.cluster import Cluster
from postrender.kube.pods import Pod
from postrender.kube.requirements import defaults
from postrender.kube.volumes import Volume

_LABEL = "kuma.io/sidecar-injection"
_SIDECAR = "kuma-sidecar"
_VOLUMES = ("kuma-init-tmp", "kuma-sidecar-tmp")
_INIT_SIZES = defaults("Kuma default", cpu="20m", memory="20M", memory_limit="50M")
_SIZES = defaults(
    "Kuma default",
    cpu="50m",
    memory="64Mi",
    memory_limit="512Mi",
    storage="50M",
    storage_limit="1G",
)


def _decide(pod: Pod, cluster: Cluster, settings: object) -> Injection | Absence | None:
    namespace = cluster.namespace(pod.owner.namespace)
    own, inherited = pod.labels.get(_LABEL), namespace.labels.get(_LABEL) if namespace else None
    if own is None and inherited is None:
        return None
    if pod.owner.namespace == "kube-system" or pod.container(_SIDECAR):
        return Absence(f"Kuma skips a pod in kube-system, and one that has {_SIDECAR}")
    if namespace and inherited is None:
        return Absence(f"Kuma is not asked, as Namespace {namespace.name} has no `{_LABEL}`")
    if inherited in ("enabled", "true"):
        is_injected = own in (None, "enabled", "true", "yes")
    else:
        is_injected = own == "enabled"
    if not is_injected:
        return Absence(f"`{_LABEL}: {own or inherited}` keeps Kuma out")
    return Injection(
        reason=f"Kuma injects it because of `{_LABEL}`",
        certain=namespace is not None,
        containers=(
            Added("kuma-init", init=True, first=True, sizes=_INIT_SIZES),
            Added(_SIDECAR, first=True, sizes=_SIZES),
        ),
        native=has_native_sidecars(cluster),
        scratch=tuple(map(Volume, _VOLUMES)),
    )


KUMA = Injector(
    name=_SIDECAR,
    product="Kuma",
    upstream="kumahq/kuma 348b652 (2.14)",
    decide=_decide,
    volumes=_VOLUMES,
)
