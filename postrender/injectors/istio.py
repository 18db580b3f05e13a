"""Istio's sidecar injector.

Source: istio/istio 86c9f01 (1.32): pkg/kube/inject, and the webhook and the injection templates in
manifests/charts/istio-control/istio-discovery. The selectors have been as here since 1.10.
"""

import msgspec
from msgspec import Struct

from postrender.injectors.model import Absence, Added, Injection, Injector
from postrender.injectors.settings import MeshSettings
from postrender.kube.cluster import Cluster
from postrender.kube.objects import Object
from postrender.kube.pods import Container, Pod
from postrender.kube.requirements import by_slot, defaults, sizes_at, with_implied_requests
from postrender.kube.volumes import Volume, local_volume
from postrender.kube.warn import Warn

PROXY = "istio-proxy"
INJECT = "sidecar.istio.io/inject"
_REVISION = "istio.io/rev"

_NEVER_INJECTED = ("kube-system", "kube-public", "kube-node-lease", "local-path-storage")
_YES = ("true", "y", "yes", "on")
_SHIPPED = defaults(
    "Istio default", cpu="100m", memory="128Mi", cpu_limit="2000m", memory_limit="1024Mi"
)

_SOCKETS = (Volume("istio-data"), Volume("workload-socket"))
_ENVOY = (
    *_SOCKETS,
    Volume("credential-socket"),
    Volume("workload-certs"),
    Volume("istio-envoy", False),
)
_TEMPLATE_VOLUMES = {
    "sidecar": _ENVOY,
    "gateway": _ENVOY,
    "grpc-agent": (*_SOCKETS, Volume("workload-certs"), Volume("istio-xds", False)),
    "grpc-simple": (Volume("grpc-io-proxyless-bootstrap"),),
}


class Intent(Struct, frozen=True):
    """A sign that the owner expects a proxy."""

    wording: str
    opts_in: bool = True  # proxy annotations only tune a proxy; they don't ask for one

    def __str__(self) -> str:
        return self.wording


def _decide(pod: Pod, cluster: Cluster, settings: MeshSettings) -> Injection | Absence:
    annotations = pod.annotations
    switch = pod.labels.get(INJECT, annotations.get(INJECT, ""))
    if pod.on_host_network:
        return Absence("Istio skips pods on the host network")
    if pod.owner.namespace in _NEVER_INJECTED:
        return Absence(f"Istio skips namespace {pod.owner.namespace}")
    if switch == "false":
        return Absence("the pod opts out of Istio")

    intent = _intent(pod, annotations, switch)
    selection = _selection(pod, cluster.namespace(pod.owner.namespace), settings, intent)
    if isinstance(selection, Absence):
        return selection
    if switch and switch.lower() not in _YES:
        message = f"`{INJECT}: {switch}` opts out up to Istio 1.26 and is ignored from 1.27"
        return Absence.warned(Warn("ambiguous-injection", message, pod.place))
    return _injection(pod, annotations, settings, *selection)


def _intent(pod: Pod, annotations: dict[str, str], switch: str) -> Intent | None:
    proxy = pod.container(PROXY)
    if switch.lower() in _YES:
        return Intent(f"its inject {'label' if INJECT in pod.labels else 'annotation'}")
    if _REVISION in pod.labels:
        return Intent("its revision label")
    if proxy and is_placeholder(proxy):
        return Intent("its `image: auto` proxy")
    if any(key.startswith(("sidecar.istio.io/proxy", "proxy.istio.io/")) for key in annotations):
        return Intent("its proxy annotations", opts_in=False)
    return None


def _selection(
    pod: Pod, namespace: Object | None, settings: MeshSettings, intent: Intent | None
) -> tuple[str, bool] | Absence:
    """Whether the webhook is called: why, and whether that is certain."""
    name = pod.owner.namespace
    by_label = pod.labels.get(INJECT) == "true" or _REVISION in pod.labels
    if namespace is None:
        if settings.lists(name):
            return "the config lists its namespace", True
        return (f"of {intent}", by_label) if intent else _unknown(pod, settings)

    label = namespace.labels.get("istio-injection")
    if label == "enabled" or (label is None and _REVISION in namespace.labels):
        return f"Namespace {name} is labelled for it", True
    if label is None and by_label:
        return f"of {intent}", True
    state = f"has istio-injection={label}" if label is not None else "is not labelled for injection"
    reason = f"Namespace {name} in the stream {state}"
    remedy = "Label the Namespace istio-injection=enabled"
    if intent and intent.opts_in:
        also = "" if label is not None else f', or give the pod the label {INJECT}: "true"'
        message = f"the pod gets no proxy despite {intent}: {reason}"
        return Absence.warned(Warn("injection-defeated", message, pod.place, remedy + also))
    if settings.lists(name):
        message = f"the config lists a namespace as injected, but {reason}"
        remedy += ", or take it off the list"
        return Absence.warned(Warn("injection-defeated", message, pod.place, remedy, once=True))
    return Absence(reason)


def _unknown(pod: Pod, settings: MeshSettings) -> Absence:
    namespace = pod.owner.namespace
    if namespace is None:
        message = "pods with no namespace and no sign of Istio are passed over"
        remedy = 'Pass --namespace, or set sidecars.istio-proxy.namespaces to ["*"]'
    elif settings.namespaces is None:
        message = "pods with no sign of Istio are passed over, as nothing says where it injects"
        remedy = ""
    else:
        return Absence(f"namespace {namespace} is not in sidecars.istio-proxy.namespaces")
    warning = Warn("injection-unknown", message, pod.place, remedy, once=True)
    return Absence(message, warning if settings.sizes else None)


def _injection(
    pod: Pod, annotations: dict[str, str], settings: MeshSettings, reason: str, certain: bool
) -> Injection | Absence:
    names = [
        name.strip() for name in annotations.get("inject.istio.io/templates", "sidecar").split(",")
    ]
    templates = [name for name in names if name in _TEMPLATE_VOLUMES]
    if not templates:
        return Absence("its injection templates are the mesh's own, so what they add is not known")

    containers: list[Added] = []
    native: bool | None = False
    sized = "sidecar" in templates or "grpc-agent" in templates
    if "sidecar" in templates:
        wish = annotations.get("sidecar.istio.io/nativeSidecar")
        native = wish != "false" if wish else settings.native
        if annotations.get("sidecar.istio.io/interceptionMode") != "NONE":
            containers.append(Added("istio-init", init=True, first=True))
    if "grpc-simple" in templates:
        containers.append(Added("grpc-bootstrap-init", init=True, sizes={}))
    if sized or "gateway" in templates:
        containers.append(Added(PROXY, first=True, sizes=None if sized else {}))

    # A proxy that an earlier injection wrote is replaced. The owner's is merged over the template,
    # by when the API server has copied its lone limits into the requests.
    proxy = pod.container(PROXY)
    replaced = sized and PROXY in annotations.get("sidecar.istio.io/status", "")
    override = sizes_at(proxy.resources) if proxy and not replaced else {}
    return Injection(
        reason=f"Istio injects it because {reason}",
        certain=certain,
        containers=tuple(containers),
        gateway="gateway" in templates or (proxy is not None and is_gateway(proxy)),
        native=native,
        scratch=tuple(dict.fromkeys(v for name in templates for v in _TEMPLATE_VOLUMES[name])),
        requested=_user_volumes(annotations.get("sidecar.istio.io/userVolume")) if sized else (),
        fallback=_SHIPPED,
        override=with_implied_requests(override) if sized else override,
        has_entry=proxy is not None and not replaced,
    )


def _user_volumes(annotation: str | None) -> tuple[Volume, ...]:
    if annotation is None:
        return ()
    try:
        sources = msgspec.json.decode(annotation)
    except (msgspec.DecodeError, RecursionError):
        return ()  # Istio refuses the pod
    if isinstance(sources, list):
        sources = {str(entry.get("name")): entry for entry in sources if isinstance(entry, dict)}
    entries = sources.items() if isinstance(sources, dict) else ()
    return tuple(filter(None, (local_volume(name, source) for name, source in entries)))


def is_placeholder(proxy: Container) -> bool:
    """Whether the entry only customises a proxy that something else is to supply."""
    return (proxy.place / "image").value in ("auto", None)


def is_gateway(proxy: Container) -> bool:
    arguments = [argument.value for argument in (proxy.place / "args").items[:2]]
    return any(arguments == ["proxy", role] for role in ("router", "waypoint", "ztunnel"))


ISTIO = Injector(
    name=PROXY,
    product="Istio",
    upstream="istio/istio 86c9f01 (1.32)",
    decide=_decide,
    settings=MeshSettings,
    switch=INJECT,
    annotations=by_slot(
        "sidecar.istio.io/proxy",
        cpu="CPU",
        memory="Memory",
        cpu_limit="CPULimit",
        memory_limit="MemoryLimit",
    ),
    all_or_nothing=True,
    volumes=tuple(volume.name for volumes in _TEMPLATE_VOLUMES.values() for volume in volumes),
)
