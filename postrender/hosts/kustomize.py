"""Kustomize's legacy exec plugin. A KRM function needs nothing but its `ResourceList` input."""

import os


def legacy_config(argv: list[str]) -> str | None:
    """The path that Kustomize passes first, where it runs us as a legacy plugin."""
    linked = os.path.basename(argv[0]) == "PostRender"
    called = linked or "KUSTOMIZE_PLUGIN_CONFIG_ROOT" in os.environ
    return argv[1] if called and len(argv) > 1 and os.path.isfile(argv[1]) else None
