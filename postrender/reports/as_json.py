"""The report file, and `check --format json`. docs/reports.md describes it; it only ever grows."""

import msgspec

from postrender.engine import Result


def report(result: Result) -> str:
    return pretty({"changes": result.changes, "findings": result.findings, "errors": result.errors})


def pretty(data: object) -> str:
    from json import dumps  # unlike msgspec, it copes with a file name that is not UTF-8

    return dumps(msgspec.to_builtins(data), indent=2) + "\n"
