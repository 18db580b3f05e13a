"""What a rule may look at besides the pod."""

from postrender.config import Config, Settings
from postrender.config.matching import Facts
from postrender.injectors.forecast import Forecast
from postrender.kube.cluster import Cluster
from postrender.kube.objects import Object
from postrender.kube.pods import Pod


class Context:
    def __init__(self, pod: Pod, config: Config, cluster: Cluster) -> None:
        self._pod = pod
        self._config = config
        self.cluster = cluster
        self.settings = settings_for(config, pod)
        self.forecast = self.fresh_forecast()

    def fresh_forecast(self) -> Forecast:
        return Forecast(self._pod, self.cluster, self.settings.sidecar)

    def settings_with(self, other: Object) -> Settings:
        """The settings where an override may match either the pod or an object that targets it."""
        return settings_for(self._config, self._pod, other)


def settings_for(config: Config, *subjects: Pod | Object) -> Settings:
    return config.settings(*map(_facts, subjects if config.has_overrides else ()))


def _facts(subject: Pod | Object) -> Facts:
    owner = subject.owner if isinstance(subject, Pod) else subject
    facts = {"name": [owner.name], "namespace": [owner.namespace or ""], "kind": [owner.kind]}
    for key, value in (*owner.labels.items(), *subject.labels.items()):
        facts.setdefault(f"labels.{key}", []).append(value)
    return facts
