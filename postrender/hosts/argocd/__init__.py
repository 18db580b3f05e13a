"""Argo CD gives a plugin no input, so this renders the app's folder as Argo itself would."""

import os

from msgspec import Struct

from postrender.config import Layer
from postrender.engine.stream import Stream
from postrender.files import read_layer
from postrender.hosts.argocd import renderers
from postrender.hosts.argocd.parameters import Parameters, parse_parameters
from postrender.hosts.argocd.repository import Repository
from postrender.kube.objects import glance, objects_in
from postrender.messages import Error
from postrender.yamltext import Source

_APP_CONFIG = "postrender.yaml"
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


class App(Struct, frozen=True):
    sources: list[Source]
    layers: list[Layer]
    namespace: str | None
    kube_version: str | None


def render_app() -> App:
    """Render the app in the working directory, as the environment describes it."""
    parameters = parse_parameters(os.environ.get("ARGOCD_APP_PARAMETERS") or "null")
    repository = Repository(os.environ.get("ARGOCD_APP_SOURCE_PATH", "."))
    repository.check_links()
    config = parameters.config_file or (_APP_CONFIG if os.path.lexists(_APP_CONFIG) else None)
    config_path = config and repository.resolve(config)
    layers = [read_layer(config_path, config)] if config_path else []
    namespace = os.environ.get("ARGOCD_APP_NAMESPACE") or None
    kube_version = os.environ.get("KUBE_VERSION") or None

    if any(map(os.path.exists, _KUSTOMIZATIONS)):
        parameters.refuse_helm_options()
        sources = [renderers.kustomize()]
    elif os.path.exists("Chart.yaml"):
        sources = [renderers.helm(parameters, repository, namespace, kube_version)]
    else:
        parameters.refuse_helm_options()
        configs = {config_path, os.path.realpath(_APP_CONFIG)}
        sources = renderers.directory(recurse=parameters.recurse, leaving_out=configs)
    _check_not_empty(sources, parameters)
    return App(sources, layers, namespace, kube_version)


def _check_not_empty(sources: list[Source], parameters: Parameters) -> None:
    documents = (document for _, document in Stream(sources).documents())
    if parameters.allow_empty or any(
        glance(document) or any(found.kind for found in objects_in(document, None))
        for document in documents
    ):
        return
    message = "the app renders no objects, so auto-prune would delete all that it has"
    remedy = 'If that is meant, set the plugin parameter allow-empty to "true"'
    raise Error("empty-app", message, remedy)
