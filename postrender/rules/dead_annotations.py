"""Annotations that are meant for the pod, but stand on the workload, where nothing reads them."""

from collections.abc import Container, Iterator

from postrender.injectors.istio import INJECT
from postrender.kube.pods import Pod
from postrender.rules.outcomes import Warn


def dead_annotations(pod: Pod, keys: Container[str]) -> Iterator[Warn]:
    for metadata in pod.unread_metadata:
        if not metadata.mapping:
            continue
        places = [metadata.at("annotations", key) for key in (metadata / "annotations").mapping]
        for place in (*places, metadata.at("labels", INJECT)):
            if place.key not in keys or place.value is None:
                continue
            # Many charts put the same metadata on both, which does no harm.
            if place.text != (pod.annotations | pod.labels).get(place.key):
                message = f"`{place.key}` is on the workload, but is only ever read from the pod"
                yield Warn("dead-annotation", message, place)
