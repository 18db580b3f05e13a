"""The apps that paths name, each run as a stream of its own, and their results as one."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from postrender.apps.failures import attempt
from postrender.apps.found import Found
from postrender.apps.paths import shown
from postrender.apps.search import Search
from postrender.cli.many import is_pipe
from postrender.cli.one_app import Runner, killed
from postrender.cli.options import Options
from postrender.cli.output import say
from postrender.cli.pool import on_all_cores
from postrender.cli.reading import read_clusters, read_settings
from postrender.config import load
from postrender.engine import Observer, Result
from postrender.kube.cluster_file import ClusterFile
from postrender.messages import Error, Finding, printable
from postrender.yamltext import Source

Watching = TypeVar("Watching", bound=Observer)


class Folders:
    def __init__(self, options: Options, *, checks: bool) -> None:
        if not options.files or any(map(is_pipe, options.files)):
            message = "this takes the paths of files and folders, and no pipe"
            raise Error("bad-usage", message, "Give a path, such as `.`")
        self.paths = options.files
        clusters = read_clusters(options)
        settings = read_settings(replace(options, clusters=()))
        shared = replace(settings, cluster_file=ClusterFile(clusters), checks=checks)
        # Loaded here too, so that a bad config is one error, and not one for each app.
        self._config = load(
            shared.layers, shared.namespace, shared.kube_version, shared.cluster_file.version
        )
        self.runner = Runner(shared, clusters, self._version_for_charts(options))
        self.search = Search((*options.configs, *options.clusters))
        self.selection = self.search.select(self.paths)
        if options.verbose or not (self.selection.apps or self.selection.errors):
            say(
                printable(f"passed: {name}: no app uses it.") for name in self.selection.passed_over
            )

    def run(self, observer: Callable[[], Watching]) -> tuple[Result, list[Watching]]:
        def run_one(found: Found) -> tuple[Result, Watching] | Finding:
            outcome = attempt(
                found.declared or found.location, lambda: self.runner.run(found, observer)
            )
            if isinstance(outcome, Finding):
                return outcome
            result, watching = outcome
            return replace(result, text="", files=()), watching

        results, observers = [], []
        errors = list(self.selection.errors)
        for outcome in on_all_cores(run_one, self.selection.apps, killed):
            if isinstance(outcome, Finding):
                errors.append(outcome)
            else:
                results.append(outcome[0])
                observers.append(outcome[1])
                errors += outcome[0].errors
        findings = list(self._once(finding for result in results for finding in result.findings))
        if not errors:  # an app that failed may be the one that an override is for
            findings += self._unused_overrides(results)
        merged = Result(
            changes=tuple(change for result in results for change in result.changes),
            findings=tuple(findings),
            notes=tuple(note for result in results for note in result.notes),
            files=self._blank_input(),
            errors=tuple(sorted(dict.fromkeys(errors), key=lambda error: Path(error.app or ""))),
        )
        return merged, observers

    def _blank_input(self) -> tuple[Source, ...]:
        """Only blank files were named, as a failed render leaves one. `check` must see that."""
        names = self.selection.passed_over
        is_all = len(names) == len(self.paths)
        is_blank = is_all and all(map(_is_blank, names))
        return tuple(Source("", name) for name in names if is_blank)

    def _version_for_charts(self, options: Options) -> str | None:
        version = self._config.version
        if version is None:
            return None
        # A chart may ask for a patch release, which the rules have no use for.
        return (options.kube_version or "{}.{}".format(*version)).partition("-")[0]

    def _once(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """What is said of the config itself is the same for every app."""
        configs, said = {layer.name for layer in self.runner.shared.layers}, set()
        for finding in findings:
            if finding.file in configs:
                finding = replace(finding, app=shown(self.paths[0]), application=None)
                if finding in said:
                    continue
                said.add(finding)
            yield finding

    def _unused_overrides(self, results: list[Result]) -> Iterator[Finding]:
        is_whole = all(map(os.path.isdir, self.paths)) and self.runner.shared.checks
        if not is_whole or "unused-override" in self._config.settings().ignore:
            return
        idle = set(self._config.idle_overrides())
        for result in results:
            idle.intersection_update(result.idle_overrides)
        for at in filter(idle.__contains__, self._config.idle_overrides()):
            message = f"the override matches nothing in {', '.join(self.paths)}"
            yield Finding.at(replace(at, app=shown(self.paths[0])), "unused-override", message)


def _is_blank(path: str) -> bool:
    """`echo "$rendered" > file` leaves a line end."""
    is_short = os.path.isfile(path) and os.path.getsize(path) <= len("\r\n")
    return is_short and not Path(path).read_bytes().strip()
