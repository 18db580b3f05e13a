"""What every command does around its work: messages, the report file, output and the exit code."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from postrender.cli.options import Options
from postrender.hosts import helm
from postrender.messages import Change, Error, Finding, Location, Note


class Answer(Struct, frozen=True):
    """A command's output. A report shows the findings itself, and `fails` on its own terms."""

    output: str
    changes: tuple[Change, ...] = ()
    findings: tuple[Finding, ...] = ()
    notes: tuple[Note, ...] = ()
    shows_findings: bool = False
    is_manifest: bool = False
    fails: bool = False


def run(action: Callable[[Options], Answer], options: Options) -> int:
    """Run a command and return its exit code. Output comes last, once nothing else can fail."""
    try:
        answer = _attempt(action, options)
        refused = options.strict and bool(answer.findings)
        _write_report(options.report, answer)
        if options.verbose:
            _say(map(str, (*answer.changes, *answer.notes)))
        if not answer.shows_findings:
            _say(finding.text("error" if refused else "warning") for finding in answer.findings)
        if not (refused and answer.is_manifest):
            _write_output(answer.output)
    except Error as error:
        _say([str(error)])
        with suppress(Error):  # one message is enough
            _write_report(options.report, Answer(""), error)
        return 2
    return int(refused or answer.fails)


def _attempt(action: Callable[[Options], Answer], options: Options) -> Answer:
    try:
        return action(options)
    except Error:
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


def report_json(answer: Answer, error: Error | None = None) -> str:
    errors = []
    if error:
        errors = [
            Finding(code=error.code, message=error.message, remedy=error.remedy, **asdict(error.at))
        ]
    report = {"changes": answer.changes, "findings": answer.findings, "errors": errors}
    return pretty_json(report)


def pretty_json(data: object) -> str:
    from json import dumps  # unlike msgspec, it copes with a file name that is not UTF-8

    return dumps(msgspec.to_builtins(data), indent=2) + "\n"


def _write_report(path: str | None, answer: Answer, error: Error | None = None) -> None:
    if not path:
        return
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(report_json(answer, error))
    except OSError as failure:
        message = f"can't write the report: {failure.strerror}"
        raise Error("io", message, "Give --report a writable path", Location(file=path)) from None


def _write_output(text: str) -> None:
    try:
        _write(1, text)
    except OSError as failure:
        message = f"can't write the output: {failure.strerror}"
        raise Error("io", message, "Check where it goes") from None


def _say(lines: Iterable[str]) -> None:
    if text := "".join(f"{line}\n" for line in lines):
        with suppress(OSError):
            _write(2, text)
        helm.show_on_terminal(text)


def _write(descriptor: int, text: str) -> None:
    """Always UTF-8 with the line ends as they are, whatever the locale and the platform."""
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(text.encode(errors="replace"))
