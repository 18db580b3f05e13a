from postrender.cli.answer import Answer
from postrender.cli.app import command
from postrender.cli.options import Options
from postrender.cli.reading import read_layers
from postrender.cli.sources import read_sources
from postrender.config import load
from postrender.hosts.nomad import rewrite
from postrender.messages import Error


@command(without=["clusters", "kube_version", "only"])
def nomad(options: Options) -> Answer:
    """Size the Connect proxies of a Nomad job in JSON."""
    if len(options.files) > 1:
        raise Error("bad-job", "Nomad takes one job at a time", "Give one --file")
    config = load(read_layers(options), options.namespace, None)
    result = rewrite(read_sources(options)[0], config)
    return Answer(result.text, result, is_deployed=True)
