"""The entry point. On a small chart most of a run is start-up, so it loads as little as it can."""

import gc
import os
import signal
import sys
from importlib import import_module


def main() -> None:
    _prepare_process()
    from postrender.cli.actions import filter_stream
    from postrender.cli.options import Options, plain_options
    from postrender.cli.running import run
    from postrender.hosts.kustomize import legacy_config

    arguments, defaults = sys.argv[1:], Options.from_environment()
    if transformer := legacy_config(sys.argv):
        arguments, defaults = arguments[1:], defaults.merged(Options(transformer=transformer))

    # Loading typer takes several times as long as filtering a chart, so the filter does without.
    options = plain_options(arguments)
    if options is not None and (options.files or not os.isatty(0)):
        # All is written and closed by now, so there is no need to wait for Python to tidy up.
        os._exit(run(filter_stream, defaults.merged(options)))

    from postrender.cli.commands import app

    app(arguments, prog_name="postrender", obj=defaults)


def _prepare_process() -> None:
    # Die of Ctrl-C and of a closed pipe as any filter does: silently, and by the signal.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)

    gc.disable()  # trees have no cycles, and scanning them takes a third of a large run

    # msgspec loads this backport if it can, for a tenth of a run. From 3.11 it needs nothing of it.
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        import_module("msgspec")
        del sys.modules["typing_extensions"]
