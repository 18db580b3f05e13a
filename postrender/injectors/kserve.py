"""KServe's storage initializer, which downloads the model into an emptyDir.

Source: kserve/kserve aaac4e2 (0.20): pkg/webhook/admission/pod/storage_initializer_injector.go.
"""

from postrender.injectors.model import Added, Injection, Injector
from postrender.kube.cluster import Cluster
from postrender.kube.kinds import kserve
from postrender.kube.pods import Pod
from postrender.kube.requirements import by_slot, defaults
from postrender.kube.volumes import Volume

_NAME = "storage-initializer"
_VOLUME = "kserve-provision-location"
_SHIPPED = defaults("KServe default", cpu="100m", memory="100Mi", cpu_limit="1", memory_limit="1Gi")
_SHIPPED_MODELCAR = defaults(
    "KServe default", cpu="10m", memory="15Mi", cpu_limit="10m", memory_limit="15Mi"
)
_MODELCAR_KEYS = by_slot(
    cpu="cpuModelcar",
    memory="memoryModelcar",
    cpu_limit="cpuModelcar",
    memory_limit="memoryModelcar",
)


def _decide(pod: Pod, cluster: Cluster, settings: object) -> Injection | None:
    if not pod.template.fetches_model or pod.container(_NAME):
        return None
    if (kserve.own_mode(pod.owner) or kserve.cluster_mode(cluster)) == kserve.SHARED_PODS:
        return None
    uri = _storage_uri(pod)
    volume = _listed_volume(pod)
    if volume is None and uri and not uri.startswith(("pvc://", "oci+")):
        volume = _VOLUME
    if volume is None:
        return None
    return Injection(
        reason="KServe fetches the model",
        containers=_containers(uri, cluster),
        scratch=(Volume(volume),),
    )


def _containers(uri: str, cluster: Cluster) -> tuple[Added, ...]:
    settings = kserve.config_section(cluster, "storageInitializer")
    if uri.startswith("oci://"):
        sizes = _SHIPPED_MODELCAR | (kserve.sizes_in(settings, _MODELCAR_KEYS) if settings else {})
        return Added("modelcar-init", init=True, sizes=sizes), Added("modelcar", sizes=sizes)
    sizes = _SHIPPED | (kserve.sizes_in(settings, kserve.SIZE_KEYS) if settings else {})
    return (Added(_NAME, init=True, sizes=sizes),)


def _storage_uri(pod: Pod) -> str:
    main = pod.operator_container
    if main is None:
        return ""
    variables = (main.place / "env").items
    places = [main.place / "storageUri", main.place.at("storage", "path")]
    places += [entry / "value" for entry in variables if (entry / "name").value == "STORAGE_URI"]
    return next(filter(None, (place.text for place in places)), "")


def _listed_volume(pod: Pod) -> str | None:
    """With `storageUris`, the volume is named after the common parent of the mount paths."""
    entries = [entry.texts for entry in (pod.spec / "storageUris").items]
    paths = [
        entry.get("mountPath", "/mnt/models").strip("/").split("/")
        for entry in entries
        if not entry.get("uri", "pvc://").startswith(("pvc://", "oci"))
    ]
    common = []
    for steps in zip(*paths, strict=False):
        if len(set(steps)) > 1:
            break
        common.append(steps[0])
    return "-".join(common) or None


STORAGE_INITIALIZER = Injector(
    name=_NAME,
    product="KServe",
    upstream="kserve/kserve aaac4e2 (0.20)",
    decide=_decide,
    volumes=(_VOLUME,),
)
