"""Small repositories of apps, and what postrender says of them."""

import json
import os
import textwrap

from programs.finding import find
from support import cli, environment, k8s

MISPLACED = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  selector:
    matchLabels: {{app: web}}
  template:
    metadata:
      labels: {{app: web}}
    spec:
      containers:
        - name: app
          image: registry.example/app:1  # pinned
      resources:
        requests:
          cpu: 500m
"""
MISPLACED_LINE = 15
# The block, moved into the container.
MENDED = MISPLACED.partition("      resources:")[0] + textwrap.indent(
    "resources:\n  requests:\n    cpu: 500m\n", " " * 10
)
CPU_CAP = k8s(
    "v1",
    "LimitRange",
    "cap",
    None,
    spec={"limits": [{"type": "Container", "max": {"cpu": "200m"}}]},
)


def misplaced(name="web"):
    return MISPLACED.format(name=name)


def mended(name="web"):
    return MENDED.format(name=name)


def chart(folder, template=None, **fields):
    metadata = {"apiVersion": "v2", "name": "chart", "version": "1.0.0"} | fields
    text = template or misplaced("{{ .Release.Name }}")
    return {f"{folder}/Chart.yaml": metadata, f"{folder}/templates/web.yaml": text}


def application(name, path, namespace="shop", url="https://git.example/ops/deploy.git", **settings):
    source = {"repoURL": url, "path": path} | settings
    spec = {"project": "retail", "destination": {"namespace": namespace}, "source": source}
    return k8s("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)


def with_renderers():
    """The variables that put the real Helm and Kustomize on PATH."""
    folders = [os.path.dirname(find(name)) for name in ("helm", "kustomize")]
    return {"PATH": os.pathsep.join([*folders, environment()["PATH"]])}


def contents(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


class Checked:
    """`check` in a tree, which must stay as it was."""

    def __init__(self, tree, *arguments, env=None):
        before = contents(tree)
        self.done = cli("check", "--format=json", *arguments or ".", cwd=tree, env=env)
        assert contents(tree) == before
        report = json.loads(self.done.stdout)
        self.changes, self.findings = report["changes"], report["findings"]
        self.errors = report["errors"]

    def changed(self, *fields):
        """These fields of each change."""
        return [tuple(change[field] for field in fields) for change in self.changes]

    @property
    def apps(self):
        return [change["app"] for change in self.changes]
