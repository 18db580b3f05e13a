"""The filter itself, apart from the commands so that it can run without typer."""

from postrender.cli.options import Options
from postrender.cli.reading import read_inputs
from postrender.cli.running import Answer
from postrender.engine import Inputs, rewrite
from postrender.hosts import helm


def filter_stream(options: Options) -> Answer:
    return manifests(read_inputs(options))


def manifests(inputs: Inputs) -> Answer:
    result = rewrite(inputs)
    return Answer(helm.reply(result.text), result, is_deployed=True)
