"""The entry point."""

import gc
import os
import signal
import sys

from postrender.cli.actions import filter_stream
from postrender.cli.options import Options, plain_options
from postrender.cli.session import run
from postrender.hosts.kustomize import legacy_config


def main() -> None:
    # Die of Ctrl-C and of a closed pipe as any filter does: silently, and by the signal.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    gc.disable()  # trees have no cycles, and scanning them takes a third of a large run

    arguments, defaults = sys.argv[1:], Options.from_environment()
    if transformer := legacy_config(sys.argv):
        arguments, defaults = arguments[1:], defaults.merged(Options(transformer=transformer))

    # Loading typer takes several times as long as filtering a chart, so the filter does without.
    options = plain_options(arguments)
    if options is not None and (options.files or not os.isatty(0)):
        sys.exit(run(filter_stream, defaults.merged(options)))

    from postrender.cli.commands import app

    app(arguments, prog_name="postrender", obj=defaults)
