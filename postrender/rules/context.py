"""What a rule may look at besides the pod."""

from functools import cached_property

from postrender.config import Config, Settings
from postrender.config.matching import Attributes
from postrender.injectors.forecast import Forecast
from postrender.kube.cluster import Cluster
from postrender.kube.objects import Object
from postrender.kube.pods import Pod


class Context:
    def __init__(self, pod: Pod, config: Config, cluster: Cluster, *, checks: bool = False) -> None:
        """With `checks`, a rule also gives the warnings that only `check` and `explain` show."""
        self.pod = pod
        self.config = config
        self.cluster = cluster
        self.checks = checks
        self.settings = settings_for(config, pod)

    @cached_property
    def forecast(self) -> Forecast:
        return Forecast(self.pod, self.cluster, self.settings.sidecar)

    def forget_forecast(self) -> None:
        """After an undo, who injects what is decided anew."""
        vars(self).pop("forecast", None)

    def settings_with(self, other: Object) -> Settings:
        """The settings where an override may match either the pod or an object that targets it."""
        return settings_for(self.config, self.pod, other)


def settings_for(config: Config, *subjects: Pod | Object) -> Settings:
    return config.settings(*map(_attributes, subjects if config.has_overrides else ()))


def _attributes(subject: Pod | Object) -> Attributes:
    owner = subject.owner if isinstance(subject, Pod) else subject
    found = {"name": [owner.name], "namespace": [owner.namespace or ""], "kind": [owner.kind]}
    for key, value in (*owner.labels.items(), *subject.labels.items()):
        found.setdefault(f"labels.{key}", []).append(value)
    return found
