"""Where the manifests come from."""

from postrender.cli.options import Options
from postrender.files import is_standard_input, read_source
from postrender.messages import Error
from postrender.yamltext import Source


def read_sources(options: Options) -> list[Source]:
    return [read_source(path) for path in manifest_paths(options)]


def manifest_paths(options: Options) -> tuple[str, ...]:
    settings = (*options.configs, *options.clusters)
    # The manifests would come out empty.
    if any(map(is_standard_input, settings)) and reads_standard_input(options):
        message = "standard input can't hold both the settings and the manifests"
        raise Error("bad-usage", message, "Put one of them in a file; --file takes the manifests")
    return options.files or ("-",)


def reads_standard_input(options: Options) -> bool:
    return any(map(is_standard_input, options.files or ("-",)))
