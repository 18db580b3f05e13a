"""The filter itself, apart from the commands so that it can run without typer."""

from msgspec.structs import replace

from postrender.cli.options import Options
from postrender.cli.reading import read_inputs, reads_standard_input
from postrender.cli.running import Answer
from postrender.cli.second_core import rewrite_on_two_cores
from postrender.engine import Inputs
from postrender.hosts import helm


def filter_stream(options: Options) -> Answer:
    if not reads_standard_input(options):
        helm.refuse_unread_chart(options.files)
    inputs = read_inputs(options)
    # Only the intended bytes change, so one file in UTF-16 stays in UTF-16.
    encoding = inputs.sources[0].encoding if len(inputs.sources) == 1 else "utf-8"
    return replace(manifests(inputs), encoding=encoding)


def manifests(inputs: Inputs) -> Answer:
    result = rewrite_on_two_cores(inputs)
    return Answer(helm.reply(result.text), result, is_deployed=True)
