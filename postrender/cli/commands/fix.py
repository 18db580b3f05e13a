from msgspec.structs import replace

from postrender.cli.answer import Answer
from postrender.cli.app import command
from postrender.cli.commands.check import FailOn
from postrender.cli.options import Options
from postrender.engine import Observer
from postrender.reports.gate import Gate, check_names


@command(paths=True)
def fix(options: Options, fail_on: FailOn = None) -> Answer:
    """Mend source files in place; by default only their resources."""
    from postrender.cli.folders import Folders
    from postrender.cli.mending import Mender
    from postrender.reports.fixed import listing

    names = tuple(fail_on or ["warning"])
    check_names(names)
    # Sizes and stamps belong to a cluster, and not to the source.
    folders = Folders(replace(options, only=options.only or ("resources",)), checks=True)
    mender = Mender(folders)
    mender.mend()
    left, _ = folders.run(Observer)
    left = replace(left, errors=(*dict.fromkeys(mender.errors), *left.errors))
    output = listing(mender.outcome(left), left, Gate(options.strict).label)
    return Answer(output, left, shows_findings=True, fail_on=names)
