"""From the options to the engine's inputs."""

from msgspec.structs import replace

from postrender.cli.options import Options
from postrender.cli.sources import manifest_paths
from postrender.config import Layer
from postrender.config.model import RULE_NAMES
from postrender.engine import Inputs
from postrender.files import read_layer, read_source
from postrender.kube.cluster_file import ClusterFile
from postrender.messages import Error
from postrender.yamltext import Source


def read_inputs(options: Options) -> Inputs:
    paths = manifest_paths(options)
    return replace(read_settings(options), sources=[read_source(path) for path in paths])


def read_settings(options: Options) -> Inputs:
    """All but the manifests."""
    for rule in options.only:
        if rule not in RULE_NAMES:
            remedy = f"Give --only one of: {', '.join(RULE_NAMES)}"
            raise Error("bad-config", f"`{rule}` is no rule", remedy)
    layers, cluster_file = read_layers(options), ClusterFile(read_clusters(options))
    return Inputs([], layers, cluster_file, options.namespace, options.kube_version, options.only)


def read_clusters(options: Options) -> list[Source]:
    return [read_source(path) for path in options.clusters]


def read_layers(options: Options) -> list[Layer]:
    layers = [read_layer(path) for path in options.configs]
    if options.transformer:
        layers.append(read_layer(options.transformer, "the Kustomize transformer"))
    return layers
