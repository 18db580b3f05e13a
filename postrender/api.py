"""The filter as a function."""

from collections.abc import Mapping, Sequence
from typing import Any

from postrender.config import Config, Layer, layer_from_data, layer_from_text, load
from postrender.engine.run import Result, Run
from postrender.engine.stream import Stream
from postrender.hosts.kustomize import ResourceList
from postrender.messages import Change, Error, Finding
from postrender.yamltext import Source

__all__ = ["Change", "Error", "Finding", "Job", "Result", "render"]


def render(
    text: str,
    config: str | Mapping[str, Any] | None = None,
    *,
    namespace: str | None = None,
    kube_version: str | None = None,
) -> Result:
    """Rewrite manifests. `config` is a config file's text, or its data.

    Reads no file and no environment variable. Raises `postrender.Error` on bad input or config.
    """
    if isinstance(config, str):
        layer = layer_from_text(config, "config")
    else:
        layer = layer_from_data(config or {}, "config")
    return Job([Source(text)], [layer], namespace, kube_version).filter()[1]


class Job:
    """Sources, and all that says how to rewrite them."""

    def __init__(
        self,
        sources: Sequence[Source],
        layers: Sequence[Layer],
        namespace: str | None,
        kube_version: str | None,
    ) -> None:
        self.sources = sources
        self.stream = Stream(sources)
        self._function = ResourceList.of(self.stream)
        layers = [*layers, *self._function.layers()] if self._function else layers
        self.config: Config = load(layers, namespace, kube_version)

    def run(self, *, detailed: bool = False) -> Run:
        run = Run(self.stream, self.config, detailed=detailed)
        if self._function:
            self._function.check(run.journal, self.config.settings().ignore)
        return run

    def filter(self, *, detailed: bool = False) -> tuple[Run, Result]:
        run = self.run(detailed=detailed)
        if self._function:
            self._function.report(run.journal.findings)
        return run, run.result()

    def unfiltered(self) -> Run:
        """The same pods with no rule applied, to compare with."""
        return Run(Stream(self.sources), self.config, detailed=True, rules=())
