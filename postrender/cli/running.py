"""What every command does around its work: messages, the report file, output and the exit code."""

import signal
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from postrender.cli.options import Options
from postrender.cli.output import die_of, say, write_output
from postrender.cli.report_file import report_error, report_path, write_report
from postrender.files import working_directory
from postrender.hosts import helm
from postrender.messages import Error
from postrender.reports.gate import Gate

if TYPE_CHECKING:
    from postrender.cli.answer import Answer


def execute(action: Callable[[Options], "Answer"], options: Options) -> int:
    """Run a command and return its exit code. Output comes last, once nothing else can fail."""
    report = None
    try:
        report = report_path(options)
        answer = _attempt(action, options)
        if not answer.is_deployed:
            helm.refuse_report()
        result, gate = answer.result, Gate(options.strict, answer.fail_on)
        write_report(report, result)
        if options.verbose:
            say(map(str, (*result.changes, *result.notes)))
        if not answer.shows_findings:
            say(finding.text(gate.label) for finding in result.findings)
        if not (answer.is_deployed and gate.refuses(result)):
            write_output(answer.output, answer.encoding)
    except Error as error:
        say([str(error)])
        with suppress(Error):  # one message is enough
            report_error(report, error)
        return 2
    say(map(str, result.errors))
    return 2 if result.errors else int(gate.fails(result))


def _attempt(action: Callable[[Options], "Answer"], options: Options) -> "Answer":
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
        if isinstance(bug, FileNotFoundError) and not working_directory():
            raise Error("io", "the working directory is gone", "Change to one that exists") from bug
        raise Error.of_bug(bug) from bug
    raise Error("past-limit", "there is not enough memory for this input", "Filter it in parts")
