"""Kustomize's two kinds of exec plugin: the KRM function, and the legacy transformer."""

import os
from collections.abc import Collection, Iterable
from itertools import islice

from postrender.config import Layer, layer_at
from postrender.config.model import Overridable
from postrender.engine.journal import Journal
from postrender.engine.stream import Stream
from postrender.kube.objects import Object
from postrender.messages import Finding
from postrender.rules.outcomes import Warn
from postrender.yamltext import Place


def legacy_config(argv: list[str]) -> str | None:
    """The path that Kustomize passes first, where it runs us as a legacy plugin."""
    linked = os.path.basename(argv[0]) == "PostRender"
    called = linked or "KUSTOMIZE_PLUGIN_CONFIG_ROOT" in os.environ
    return argv[1] if called and len(argv) > 1 and os.path.isfile(argv[1]) else None


class ResourceList:
    """A KRM function's input: it brings settings along, and takes findings back."""

    def __init__(self, root: Place) -> None:
        self._root = root
        self._config = Object(root / "functionConfig")

    @classmethod
    def of(cls, stream: Stream) -> "ResourceList | None":
        # A comment above a `---` makes a document too.
        for _, document in islice(stream.documents(), 2):
            root = Place(document)
            if "ResourceList" in document.text and (root / "kind").value == "ResourceList":
                return cls(root)
        return None

    def layers(self) -> list[Layer]:
        config = self._config
        ours = config.group == "postrender"
        return [layer_at(config.place, f"functionConfig {config.name}".strip())] if ours else []

    def check(self, journal: Journal, ignore: Collection[str]) -> None:
        config = self._config
        has_settings = config.place.mapping.keys() & Overridable.__struct_fields__
        if has_settings and config.group != "postrender":
            message = "its settings are ignored, as it is not a postrender config"
            remedy = "Give it `apiVersion: postrender/v1` and `kind: PostRender`"
            warning = Warn("foreign-function-config", message, remedy, config.place)
            journal.warn(warning, config, ignore)

    def report(self, findings: Iterable[Finding]) -> None:
        results = self._root / "results"
        if results.next_item.obstacle:
            return
        present = {(result / "message").text for result in results.items}
        for finding in findings:
            # No line number: it would be one of Kustomize's own stream, and differ in a second run.
            message = f"{finding.code}: {finding.object}: {finding.message}. {finding.remedy}."
            if message not in present:
                present.add(message)
                entry = {"message": message, "severity": "warning", "tags": {"code": finding.code}}
                results.next_item.set(entry)
