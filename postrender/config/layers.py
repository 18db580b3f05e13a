"""Layers merged into one config, and overrides merged into an object's settings."""

import warnings
from collections.abc import Sequence
from functools import cache, reduce
from typing import Any

import msgspec

from postrender.config.checks import VERSION_REMEDY, parse_version, settings_problems
from postrender.config.matching import Facts, Matcher
from postrender.config.model import ConfigFile, Overridable, Settings
from postrender.config.read import Layer
from postrender.kube.kinds import KINDS, Kind, Template
from postrender.messages import Error, Location
from postrender.yamltext import path_text

_APPENDED = ("overrides", "workloads", "ignore")


class Config:
    def __init__(self, merged: Layer, namespace: str | None, kube_version: str | None) -> None:
        self._merged = merged
        parsed = merged.parsed
        self.namespace = namespace or parsed.namespace or None
        version = kube_version or parsed.kube_version
        self.version = parse_version(version) if version else None
        if version and not self.version:
            raise Error("bad-config", f"`{version}` is not a Kubernetes version", VERSION_REMEDY)
        self.kinds = dict(KINDS)
        for own in parsed.workloads:
            templates = tuple(Template(path, container=own.container) for path in own.pod_templates)
            self.kinds[own.group, own.kind] = Kind(own.group, own.kind, templates, "the config")
        self._matcher = Matcher(override.match for override in parsed.overrides)
        self._settings: dict[tuple[int, ...], Settings] = {}
        self.settings()

    @property
    def has_overrides(self) -> bool:
        return bool(self._merged.parsed.overrides)

    def settings(self, *subjects: Facts) -> Settings:
        """The settings under every override that matches one of the subjects."""
        matched = tuple(sorted({i for facts in subjects for i in self._matcher.matching(facts)}))
        if matched not in self._settings:
            self._settings[matched] = self._resolve(matched)
        return self._settings[matched]

    def _resolve(self, matched: tuple[int, ...]) -> Settings:
        data = self._merged.data
        base = {key: data[key] for key in Overridable.__struct_encode_fields__ if key in data}
        merged = _merge([base, *(data["overrides"][index] for index in matched)])
        settings = msgspec.convert({k: v for k, v in merged.items() if k != "match"}, Settings)
        for path, message, remedy in settings_problems(settings):
            parts = ", ".join(f"overrides[{index}]" for index in matched) or "the layers"
            message = f"{path_text(path)}: with {parts} merged in, {message}"
            raise Error("bad-config", message, remedy, Location(file=self._merged.name))
        return settings


def load(layers: Sequence[Layer], namespace: str | None, kube_version: str | None) -> Config:
    """Merge the layers, weakest first. The two arguments beat them all."""
    if len(layers) == 1:
        return Config(layers[0], namespace, kube_version)
    data = _merge([layer.data for layer in layers] or [{}])
    merged = Layer(
        " + ".join(layer.name for layer in layers), data, msgspec.convert(data, ConfigFile)
    )
    return Config(merged, namespace, kube_version)


def _merge(layers: list[dict[str, Any]]) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # jsonmerge's
        return reduce(lambda base, head: _merger().merge(base, head), layers)


@cache
def _merger() -> Any:
    from jsonmerge import Merger  # takes longer to import than a chart takes to filter

    strategies = {key: {"mergeStrategy": "append"} for key in _APPENDED}
    return Merger({"properties": strategies | {"metadata": {"mergeStrategy": "overwrite"}}})
