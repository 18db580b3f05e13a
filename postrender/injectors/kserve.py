"""KServe's storage initializer, which downloads the model into an emptyDir.

Source: kserve/kserve aaac4e2 (0.20): pkg/webhook/admission/pod/storage_initializer_injector.go.
"""

from postrender.injectors.model import Added, Injection, Injector
from postrender.kube.cluster import Cluster
from postrender.kube.pods import Pod
from postrender.kube.requirements import defaults
from postrender.kube.volumes import Volume

_NAME = "storage-initializer"
_INITIALIZER = Added(
    _NAME,
    init=True,
    sizes=defaults("KServe default", cpu="100m", memory="100Mi", cpu_limit="1", memory_limit="1Gi"),
)
_MODELCAR_SIZES = defaults(
    "KServe default", cpu="10m", memory="15Mi", cpu_limit="10m", memory_limit="15Mi"
)
_MODELCAR = (
    Added("modelcar-init", init=True, sizes=_MODELCAR_SIZES),
    Added("modelcar", sizes=_MODELCAR_SIZES),
)


def _decide(pod: Pod, cluster: Cluster, settings: object) -> Injection | None:
    if not pod.template.fetches_model or pod.container(_NAME):
        return None
    uri = _storage_uri(pod)
    volume = _listed_volume(pod)
    if volume is None and uri and not uri.startswith(("pvc://", "oci+")):
        volume = "kserve-provision-location"
    if volume is None:
        return None
    return Injection(
        reason="KServe fetches the model",
        containers=_MODELCAR if uri.startswith("oci://") else (_INITIALIZER,),
        scratch=(Volume(volume),),
    )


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
    name=_NAME, product="KServe", upstream="kserve/kserve aaac4e2 (0.20)", decide=_decide
)
