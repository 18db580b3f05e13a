"""What every command does around its work: messages, the report file, output and the exit code."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct

from postrender.cli.options import Options
from postrender.cli.output import die_of, say, write_output
from postrender.engine import Result
from postrender.messages import Error, Location
from postrender.reports import as_json
from postrender.reports.gate import Gate


class Answer(Struct, frozen=True):
    """A command's output, and the result behind it."""

    output: str
    result: Result = Result()
    # The output has the findings, so stderr doesn't repeat them.
    shows_findings: bool = False
    # A host will apply the output, so --strict withholds it.
    is_deployed: bool = False
    fail_on: tuple[str, ...] = ()


def execute(action: Callable[[Options], Answer], options: Options) -> int:
    """Run a command and return its exit code. Output comes last, once nothing else can fail."""
    try:
        answer = _attempt(action, options)
        result, gate = answer.result, Gate(options.strict, answer.fail_on)
        _write_report(options.report, result)
        if options.verbose:
            say(map(str, (*result.changes, *result.notes)))
        if not answer.shows_findings:
            say(finding.text(gate.label) for finding in result.findings)
        if not (answer.is_deployed and gate.refuses(result)):
            write_output(answer.output)
    except Error as error:
        say([str(error)])
        with suppress(Error):  # one message is enough
            _write_report(options.report, Result(errors=(error.finding(),)))
        return 2
    say(map(str, result.errors))
    return 2 if result.errors else int(gate.fails(result))


def _attempt(action: Callable[[Options], Answer], options: Options) -> Answer:
    try:
        return action(options)
    except Error:
        raise
    except KeyboardInterrupt:  # by now, what the command started has been cleaned up
        die_of(signal.SIGINT)
        raise
    except MemoryError:
        pass  # raised below, when the traceback has let go of the memory
    except Exception as bug:
        # The text of an exception could quote a Secret, so only its type and its place are shown.
        import traceback

        frame = traceback.extract_tb(bug.__traceback__)[-1]
        message = f"{type(bug).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"
        raise Error("internal", message, "This is a bug in postrender; please report it") from bug
    raise Error("past-limit", "there is not enough memory for this input", "Filter it in parts")


def _write_report(path: str | None, result: Result) -> None:
    if not path:
        return
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(as_json.report(result))
    except OSError as failure:
        message = f"can't write the report: {failure.strerror}"
        raise Error("io", message, "Give --report a writable path", Location(file=path)) from None
