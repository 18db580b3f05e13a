"""From the options to the engine's inputs."""

from msgspec.structs import replace

from postrender.cli.options import Options
from postrender.config import Layer
from postrender.config.model import RULE_NAMES
from postrender.engine import Inputs
from postrender.files import is_standard_input, read_layer, read_source
from postrender.kube.cluster_file import ClusterFile
from postrender.messages import Error
from postrender.yamltext import Source


def read_inputs(options: Options) -> Inputs:
    _refuse_two_readers(options)
    return replace(read_settings(options), sources=read_sources(options))


def read_settings(options: Options) -> Inputs:
    """All but the manifests."""
    for rule in options.only:
        if rule not in RULE_NAMES:
            remedy = f"Give --only one of: {', '.join(RULE_NAMES)}"
            raise Error("bad-config", f"`{rule}` is no rule", remedy)
    layers, cluster_file = read_layers(options), ClusterFile(read_clusters(options))
    return Inputs([], layers, cluster_file, options.namespace, options.kube_version, options.only)


def read_sources(options: Options) -> list[Source]:
    _refuse_two_readers(options)
    return [read_source(path) for path in options.files or ("-",)]


def reads_standard_input(options: Options) -> bool:
    return any(map(is_standard_input, options.files or ("-",)))


def read_clusters(options: Options) -> list[Source]:
    return [read_source(path) for path in options.clusters]


def read_layers(options: Options) -> list[Layer]:
    layers = [read_layer(path) for path in options.configs]
    if options.transformer:
        layers.append(read_layer(options.transformer, "the Kustomize transformer"))
    return layers


def _refuse_two_readers(options: Options) -> None:
    """The manifests would come out empty."""
    settings = (*options.configs, *options.clusters)
    if any(map(is_standard_input, settings)) and reads_standard_input(options):
        message = "standard input can't hold both the settings and the manifests"
        raise Error("bad-usage", message, "Put one of them in a file; --file takes the manifests")
