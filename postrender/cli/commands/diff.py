from postrender.cli.answer import Answer
from postrender.cli.app import command
from postrender.cli.many import over_apps
from postrender.cli.options import Options
from postrender.cli.output import wants_colour
from postrender.reports.diff import Diffs, unified_diff


@command(paths=True)
def diff(options: Options) -> Answer:
    """Show the changes as a diff, with the reason for each."""
    result, diffs = over_apps(options, Diffs)
    return Answer(unified_diff(diffs, colour=wants_colour()), result)
