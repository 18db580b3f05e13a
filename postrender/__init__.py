"""Rewrites rendered Kubernetes manifests on their way to the cluster. See `render`."""

from postrender.api import render
from postrender.errors import Error
from postrender.findings import Change, Finding
from postrender.pipeline import Result

__version__ = "0.1.0"
__all__ = ["Change", "Error", "Finding", "Result", "render"]
