"""The commands and their help, in typer."""

import os
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from importlib import resources
from typing import Annotated, NoReturn

import msgspec
import typer

from postrender import __version__
from postrender.cli import actions
from postrender.cli.options import Options
from postrender.cli.running import Answer, pretty_json, run
from postrender.config.model import ConfigFile

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Files = Annotated[
    list[str] | None,
    typer.Option("--file", "-f", metavar="FILE", help="Read this instead of stdin. Repeatable."),
]
Configs = Annotated[
    list[str] | None,
    typer.Option(
        "--config", "-c", metavar="FILE", help="A config file. Repeatable; later ones win."
    ),
]
Namespace = Annotated[
    str | None,
    typer.Option("--namespace", "-n", metavar="NAME", help="For objects that name none."),
]
KubeVersion = Annotated[
    str | None,
    typer.Option("--kube-version", metavar="VERSION", help="The cluster's, such as 1.34."),
]
Strict = Annotated[bool, typer.Option("--strict", help="Make a warning an error, with exit 1.")]
Report = Annotated[
    str | None,
    typer.Option(
        "--report", metavar="FILE", help="Write changes, findings and errors here as JSON."
    ),
]
Verbose = Annotated[
    bool,
    typer.Option("--verbose", "-v", help="List the changes, and why other pods were passed over."),
]


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


class ExplainFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


class FailOn(StrEnum):
    WARNING = "warning"
    CHANGE = "change"


def _options(context: typer.Context) -> Options:
    """The command's options, over those given before its name, over the environment's."""
    given = {k: v for k, v in context.params.items() if v and k in Options.__struct_fields__}
    inherited: Options = context.obj
    return inherited.merged(msgspec.convert(given, Options))


def _finish(
    context: typer.Context, action: Callable[[Options], Answer], *, reads: bool = True
) -> NoReturn:
    options = _options(context)
    if reads and not options.files and os.isatty(0):
        typer.echo(context.get_help())
        raise typer.Exit(2 if context.parent else 0)
    raise typer.Exit(run(action, options))


def _print(text: str) -> NoReturn:
    raise typer.Exit(run(lambda _: Answer(text), Options()))


@app.callback(invoke_without_command=True)
def filter_stream(
    context: typer.Context,
    files: Files = None,
    configs: Configs = None,
    namespace: Namespace = None,
    kube_version: KubeVersion = None,
    strict: Strict = False,
    report: Report = None,
    verbose: Verbose = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Repair resources, size sidecars and stamp eviction annotations in Kubernetes manifests.

    With no command, it filters stdin to stdout. POSTRENDER_CONFIG, POSTRENDER_NAMESPACE,
    POSTRENDER_KUBE_VERSION, POSTRENDER_STRICT and POSTRENDER_REPORT stand in for the options.

    Exit codes: 0 done; 1 check or --strict found something; 2 bad input, config or usage.
    """
    if version:
        _print(f"postrender {__version__}\n")
    if context.invoked_subcommand is None:
        _finish(context, actions.filter_stream)
    context.obj = _options(context)


@app.command()
def diff(
    context: typer.Context,
    files: Files = None,
    configs: Configs = None,
    namespace: Namespace = None,
    kube_version: KubeVersion = None,
    strict: Strict = False,
    report: Report = None,
    verbose: Verbose = False,
) -> None:
    """Show the changes as a diff, with the reason for each."""
    _finish(context, actions.diff)


@app.command()
def check(
    context: typer.Context,
    files: Files = None,
    configs: Configs = None,
    namespace: Namespace = None,
    kube_version: KubeVersion = None,
    strict: Strict = False,
    report: Report = None,
    verbose: Verbose = False,
    output_format: Annotated[CheckFormat, typer.Option("--format")] = CheckFormat.TEXT,
    fail_on: Annotated[
        FailOn, typer.Option(help="With change, a change fails too.")
    ] = FailOn.WARNING,
) -> None:
    """List pending changes and findings; exit 1 on a warning."""
    _finish(context, partial(actions.check, output_format=output_format, fail_on=fail_on))


@app.command()
def explain(
    context: typer.Context,
    files: Files = None,
    configs: Configs = None,
    namespace: Namespace = None,
    kube_version: KubeVersion = None,
    strict: Strict = False,
    report: Report = None,
    verbose: Verbose = False,
    output_format: Annotated[ExplainFormat, typer.Option("--format")] = ExplainFormat.TEXT,
) -> None:
    """Show the pods as they will run, after injection."""
    _finish(context, partial(actions.explain, output_format=output_format))


@app.command()
def argocd(
    context: typer.Context,
    configs: Configs = None,
    namespace: Namespace = None,
    kube_version: KubeVersion = None,
    strict: Strict = False,
    report: Report = None,
    verbose: Verbose = False,
) -> None:
    """Argo CD's generate step: render this folder, then filter it."""
    _finish(context, actions.argocd, reads=False)


@app.command()
def nomad(
    context: typer.Context,
    files: Files = None,
    configs: Configs = None,
    namespace: Namespace = None,
    strict: Strict = False,
    report: Report = None,
    verbose: Verbose = False,
) -> None:
    """Size the Connect proxies of a Nomad job in JSON."""
    _finish(context, actions.nomad)


@app.command()
def init() -> None:
    """Print a starter config."""
    _print(resources.files("postrender.config").joinpath("starter.yaml").read_text("utf-8"))


@app.command()
def schema() -> None:
    """Print the config's JSON Schema."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    _print(pretty_json(dialect | msgspec.json.schema(ConfigFile)))
