"""Rewrites rendered Kubernetes manifests on their way to the cluster. See `render`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from postrender.api import Change, Error, Finding, Result, render

__version__ = "0.2.0"
__all__ = ["Change", "Error", "Finding", "Result", "render"]


def __getattr__(name: str) -> object:
    """Load on first use, so that the command line can prepare for a quick start before that."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("postrender.api"), name)
