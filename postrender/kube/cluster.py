"""What the stream shows of the cluster around a pod."""

from collections import defaultdict
from collections.abc import Iterable

from postrender.kube.objects import GroupKind, Object
from postrender.yamltext import Path, Place

NAMESPACE = ("", "Namespace")
CONFIG_MAP = ("", "ConfigMap")
LIMIT_RANGE = ("", "LimitRange")
RESOURCE_QUOTA = ("", "ResourceQuota")
DISRUPTION_BUDGET = ("policy", "PodDisruptionBudget")
KNATIVE_SERVING = ("operator.knative.dev", "KnativeServing")
HPA = ("autoscaling", "HorizontalPodAutoscaler")
VPA = ("autoscaling.k8s.io", "VerticalPodAutoscaler")
TORTOISE = ("autoscaling.mercari.com", "Tortoise")

KNATIVE_MAPS = ("config-deployment", "config-features", "config-defaults", "config-observability")

_TARGET_REFERENCES: dict[GroupKind, Path] = {
    HPA: ("spec", "scaleTargetRef"),
    VPA: ("spec", "targetRef"),
    TORTOISE: ("spec", "targetRefs", "scaleTargetRef"),
}
CONSULTED_BY_RULES = {NAMESPACE, LIMIT_RANGE, KNATIVE_SERVING, *_TARGET_REFERENCES}
CONSULTED_BY_REPORTS = {RESOURCE_QUOTA, DISRUPTION_BUDGET}


class Cluster:
    def __init__(self, objects: Iterable[Object], version: tuple[int, int] | None) -> None:
        self.version = version
        self.namespaces: dict[str | None, Object] = {}
        self.knative_configs: list[Object] = []
        self._in_namespace: dict[tuple[GroupKind, str | None], list[Object]] = defaultdict(list)
        self._by_target: dict[tuple[str | None, ...], list[Object]] = defaultdict(list)
        for found in objects:
            kind = found.group, found.kind
            if kind == NAMESPACE:
                self.namespaces[found.name] = found
            elif kind == KNATIVE_SERVING or (kind == CONFIG_MAP and _is_knatives(found)):
                self.knative_configs.append(found)
            elif kind in _TARGET_REFERENCES:
                target = found.place.at(*_TARGET_REFERENCES[kind]).texts
                key = found.namespace, target.get("kind"), target.get("name")
                self._by_target[key].append(found)
            else:
                self._in_namespace[kind, found.namespace].append(found)

    def beside(self, neighbour: Object, kind: GroupKind) -> list[Object]:
        """The objects of a kind in another's namespace."""
        return self._in_namespace.get((kind, neighbour.namespace), [])

    def autoscalers_of(self, target: Object) -> list[Object]:
        candidates = self._by_target.get((target.namespace, target.kind, target.name), [])
        return [found for found in candidates if _target_group(found) in (None, target.group)]

    def knative_config(self, name: str) -> Place | None:
        """The entries of one of Knative's ConfigMaps. A KnativeServing overwrites the map."""
        by_strength = sorted(self.knative_configs, key=lambda found: found.kind == "ConfigMap")
        places = (knative_entries(found, name) for found in by_strength)
        return next((place for place in places if place and place.mapping), None)


def knative_entries(holder: Object, name: str) -> Place | None:
    """Where an object keeps, or would keep, the entries of the Knative ConfigMap of that name."""
    if holder.kind == "ConfigMap":
        return holder.place / "data" if holder.name == name else None
    # knative/operator b4f2c25: with both spellings, the short one is ignored.
    config = holder.place.at("spec", "config")
    return config / (name if name in config.mapping else name.removeprefix("config-"))


def _is_knatives(config_map: Object) -> bool:
    """The names are common words, so it takes one more sign."""
    if config_map.name not in KNATIVE_MAPS:
        return False
    labels, keys = config_map.labels, (config_map.place / "data").mapping
    signs = " ".join([config_map.namespace or "", *labels, *labels.values(), *keys]).lower()
    return any(sign in signs for sign in ("knative", "queue-sidecar", "queuesidecar", "queueproxy"))


def _target_group(autoscaler: Object) -> str | None:
    reference = autoscaler.place.at(*_TARGET_REFERENCES[autoscaler.group, autoscaler.kind])
    group, slash, _ = ((reference / "apiVersion").text or "").rpartition("/")
    return group if slash and group != "extensions" else None
