"""The options that the commands share."""

import os
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

_WITH_VALUE = {
    "-f": "files",
    "--file": "files",
    "-c": "configs",
    "--config": "configs",
    "-n": "namespace",
    "--namespace": "namespace",
    "--kube-version": "kube_version",
    "--report": "report",
}
_SWITCHES = {"--strict": "strict", "-v": "verbose", "--verbose": "verbose"}


class Options(Struct, frozen=True):
    files: tuple[str, ...] = ()
    configs: tuple[str, ...] = ()
    namespace: str | None = None
    kube_version: str | None = None
    strict: bool = False
    report: str | None = None
    verbose: bool = False
    transformer: str | None = None

    @classmethod
    def from_environment(cls) -> "Options":
        names = ("CONFIG", "NAMESPACE", "KUBE_VERSION", "STRICT", "REPORT")
        config, namespace, version, strict, report = (os.getenv(f"POSTRENDER_{n}") for n in names)
        is_strict = (strict or "").lower() not in ("", "0", "false", "f", "no", "n", "off")
        return cls((), (config,) if config else (), namespace, version, is_strict, report)

    def merged(self, stronger: "Options") -> "Options":
        """Lists grow; of the rest, what the stronger one gives wins."""
        pairs = zip(astuple(self), astuple(stronger), strict=True)
        return Options(*(old + new if isinstance(old, tuple) else new or old for old, new in pairs))


def plain_options(arguments: list[str]) -> Options | None:
    """The filter's options; None if there is anything else, which is then for typer to read."""
    options = Options()
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, attached = (
            argument.partition("=") if argument[:2] == "--" else (argument, "", "")
        )
        value = attached if equals or flag not in _WITH_VALUE else next(remaining, None)
        given: dict[str, Any]
        if argument in _SWITCHES:
            given = {_SWITCHES[argument]: True}
        elif flag in _WITH_VALUE and value:
            field = _WITH_VALUE[flag]
            given = {field: (value,) if field in ("files", "configs") else value}
        else:
            return None
        options = options.merged(Options(**given))
    return options
