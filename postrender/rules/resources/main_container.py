"""Which container a misplaced block was meant for."""

from postrender.injectors import SIDECARS
from postrender.kube.pods import Container, Pod

DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


def app_containers(pod: Pod) -> list[Container]:
    """The long-running containers that are no known sidecar, regular ones first."""
    running = sorted((c for c in pod.containers if c.long_running), key=lambda c: c.init)
    # In a gateway the proxy is the app.
    return [container for container in running if container.name not in SIDECARS] or running


def main_container(pod: Pod, configured: str | None) -> Container | None:
    """It may not exist yet, where the operator merges containers by name."""
    if chosen := (configured and pod.container(configured)) or pod.operator_container:
        return chosen
    if pod.template.overlay:
        name = pod.operator_container_name
        addable = name and pod.template.overlay == "by-name"
        return Container(name, (pod.spec / "containers").next_item) if name and addable else None
    default = pod.annotations.get(DEFAULT_CONTAINER)
    candidates = app_containers(pod)
    named = next((container for container in candidates if container.name == default), None)
    return named or (candidates[0] if len(candidates) == 1 else None)
