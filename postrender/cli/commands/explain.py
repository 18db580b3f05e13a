from typing import TYPE_CHECKING

from postrender.cli.app import choice, command
from postrender.cli.many import over_apps
from postrender.cli.options import Options
from postrender.cli.output import wants_colour
from postrender.cli.running import Answer
from postrender.reports.explain import FORMATS, Explainer, View, explanation

if TYPE_CHECKING:
    Format = str
else:
    Format = choice("--format", among=FORMATS)


@command(paths=True)
def explain(options: Options, output_format: Format = "text") -> Answer:
    """Show the pods as they will run, after injection."""
    result, explainers = over_apps(options, Explainer, checks=True)
    output = FORMATS[output_format](explanation(explainers, result), View(wants_colour()))
    return Answer(output, result, shows_findings=True)
