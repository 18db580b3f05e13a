from typing import TYPE_CHECKING

from postrender.cli.app import choice, command
from postrender.cli.many import over_apps
from postrender.cli.options import Options
from postrender.cli.running import Answer
from postrender.engine import Observer
from postrender.reports.check import FORMATS
from postrender.reports.gate import Gate

if TYPE_CHECKING:
    Format = str
    FailOn = str
else:
    Format = choice("--format", among=FORMATS)
    FailOn = choice(among=("warning", "change"), help="With change, a change fails too.")


@command(paths=True)
def check(options: Options, output_format: Format = "text", fail_on: FailOn = "warning") -> Answer:
    """List pending changes and findings; exit 1 on a warning."""
    result, _ = over_apps(options, Observer, checks=True)
    output = FORMATS[output_format](result, Gate(options.strict, (fail_on,)))
    return Answer(output, result, shows_findings=True, fail_on=(fail_on,))
