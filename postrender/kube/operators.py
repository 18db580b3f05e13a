"""The sizes that an operator gives a pod's main container where the manifest gives none."""

from postrender.kube.cluster import Cluster
from postrender.kube.pods import Container, Pod
from postrender.kube.requirements import SLOTS, Sizes, defaults, sizes_at, sizes_under, slot_name

# kserve 0.20: config/runtimes, and `resource` in config/configmap/inferenceservice.yaml.
_KSERVE_RUNTIME = defaults("KServe runtime default", "1", "2Gi", "1", "2Gi")
_KSERVE_CUSTOM = defaults("KServe default", "200m", "512Mi", "1", "2Gi")
# elastic/cloud-on-k8s 3.6, pkg/controller/agent/pod.go.
_FLEET_AGENT = defaults("ECK default", "200m", "1Gi", "200m", "1Gi")


def main_sizes(pod: Pod, main: Container | None, cluster: Cluster) -> Sizes:
    """The main container's sizes once its operator is done with it."""
    template = pod.template
    own = sizes_at(main.resources) if main else {}
    if template.platform == "kserve":
        return (_KSERVE_RUNTIME if pod.model else _KSERVE_CUSTOM) | own
    if template.platform == "knative":
        return _revision_defaults(cluster) | own
    shorthand = sizes_at(pod.field(template.sized_by)) if template.sized_by else {}
    if not pod.kind.is_eck:
        return (shorthand or template.defaults) | own
    # ECK's defaults are all or nothing: even an empty `requests` removes them.
    block = main.resources.mapping if main else {}
    if shorthand or block.get("requests") is not None or block.get("limits") is not None:
        return own | shorthand
    fleet = pod.kind.kind == "Agent" and pod.field("spec.mode").value == "fleet"
    return _FLEET_AGENT if fleet else template.defaults


def _revision_defaults(cluster: Cluster) -> Sizes:
    entries = cluster.knative_config("config-defaults")
    if entries is None:
        return {}
    keys = {slot: f"revision-{slot_name(slot).replace(' ', '-')}" for slot in SLOTS}
    return sizes_under(entries, keys, "config-defaults")
