"""Writing the rules' changes into the source files, where every app still gets the same objects."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from postrender import files
from postrender.apps.failures import attempt, failure
from postrender.apps.found import Found
from postrender.apps.model import Helm
from postrender.apps.origins import Origins
from postrender.apps.parts import Users
from postrender.apps.paths import real, shown
from postrender.apps.search import tree_of
from postrender.cli.folders import Folders
from postrender.cli.pool import on_all_cores, with_progress
from postrender.engine import Observer, Result, rewrite
from postrender.messages import Change, Error, Finding
from postrender.reports.fixed import Outcome
from postrender.yamltext import Source, documents_in


class Mend(Struct, frozen=True):
    """A file, by its real path, as one app would have it."""

    path: Path
    old: bytes
    new: bytes
    changes: tuple[Change, ...]
    findings: tuple[Finding, ...]


class Mender:
    """`refusals` says why a file was left alone, by its real path."""

    def __init__(self, folders: Folders) -> None:
        self.made: list[Mend] = []
        self.refusals: dict[Path, str] = {}
        self.errors: list[Finding] = []
        self._folders = folders
        self._runner = folders.runner
        self._given: set[Path] = set()
        apps, trees = list(folders.selection.apps), set()
        for path in folders.paths:
            is_folder = os.path.isdir(path)
            folder = real(path if is_folder else Path(path).parent)
            listed = folders.search.survey(folder).files if is_folder else [Path(path)]
            self._given.update(map(real, listed))
            trees.add(tree_of(folder))
        for tree in filter(None, trees):
            apps += folders.search.survey(tree).apps
        self._users = Users(apps)

    def mend(self) -> None:
        """One mended file may clear the way for another, and a second run must find nothing."""
        while True:
            count, self.refusals = len(self.made), {}
            apps = self._folders.selection.apps
            proposed = zip(apps, on_all_cores(self._proposals, apps, lambda _: []), strict=True)
            pending = [(found, mends) for found, mends in proposed if mends]
            for found, mends in with_progress(pending, len(pending), "Mending"):
                self._write_if_safe(found, [mend for mend in mends if self._may_write(mend)], {})
            if len(self.made) == count or not self.refusals:
                return

    def outcome(self, left: Result) -> Outcome:
        return Outcome(
            made=[change for mend in self.made for change in mend.changes],
            found=[finding for mend in self.made for finding in mend.findings],
            left=[(change, self._why_left(change)) for change in left.changes],
        )

    def _why_left(self, change: Change) -> str:
        path = real(change.file or "")
        if path in self.refusals:
            return f"the file is left alone, as {self.refusals[path]}"
        if change.template:
            return "a chart's templates are never edited"
        return "it comes of a patch or another step of the build, and of no whole object's file"

    def _proposals(self, found: Found) -> list[Mend]:
        """A failure is left for the check that follows to report."""
        outcome = attempt(found.location, lambda: self._rewritten(found))
        return [] if isinstance(outcome, Finding) else outcome

    def _rewritten(self, found: Found) -> list[Mend]:
        """A patch is no whole object, so of a kustomization only the resources are read."""
        resources = (use.path for use in found.uses if use.path and use.role == "resource")
        paths = found.files or list(filter(os.path.isfile, dict.fromkeys(resources)))
        old = {}
        for path in paths:
            with suppress(OSError):
                old[shown(path)] = path.read_bytes()
        if found.files:
            result, _ = self._runner.run(found, Observer)
        else:
            sources = [files.decode(data, name) for name, data in old.items()]
            inputs = replace(self._runner.settings(found), attribute=Origins(found).attribute)
            result = rewrite(replace(inputs, sources=sources))
        changes, findings = defaultdict(list), defaultdict(list)
        for change in result.changes:
            changes[change.file].append(change)
        for finding in result.findings:
            findings[finding.file].append(finding)
        mends = []
        for source in result.files:
            if (name := source.file) and name in changes:
                new = source.text.encode(source.encoding)
                said = tuple(changes[name]), tuple(findings[name])
                mends.append(Mend(real(name), old[name], new, *said))
        return mends

    def _may_write(self, mend: Mend) -> bool:
        path = mend.path
        if path in self.refusals or not _still_holds(path, mend.old):
            return False  # another app has had its turn at it
        if path not in self._given:
            self.refusals[path] = "it is outside the paths given, hidden or ignored"
        elif any(isinstance(user.app.settings, Helm) for user in self._users.of(path)):
            self.refusals[path] = "it is a part of a chart"
        elif path.stat().st_nlink > 1:
            self.refusals[path] = "replacing it would part it from its other hard links"
        elif not _is_decodable(mend.old):
            self.refusals[path] = "it is not UTF-8"
        return path not in self.refusals

    def _write_if_safe(self, found: Found, mends: list[Mend], before: dict[object, object]) -> None:
        """All at once if that is safe, else each half, so that few builds are needed."""
        objection = self._objection(found, mends, before)
        if objection is None:
            for mend in mends:
                self._write(found, mend)
        elif len(mends) == 1:
            self.refusals[mends[0].path] = objection
        else:
            self._write_if_safe(found, mends[: len(mends) // 2], before)
            self._write_if_safe(found, mends[len(mends) // 2 :], before)

    def _objection(
        self, found: Found, mends: list[Mend], before: dict[object, object]
    ) -> str | None:
        for user in self._users.of(*(mend.path for mend in mends)):
            if user.key == found.key and found.files:
                continue  # these very files are what it filters to
            if user.key not in before:
                before[user.key] = self._filtered(user, [])
            at = user.location
            if isinstance(before[user.key], Finding):
                return (
                    f"the app {at.application or at.app} uses it, and can't be rendered to compare"
                )
            if self._filtered(user, mends) != before[user.key]:
                return f"the app {at.application or at.app} would then filter to other objects"
        return None

    def _filtered(self, found: Found, mends: list[Mend]) -> list[object] | Finding:
        def objects() -> list[object]:
            result, _ = self._runner.run(found, Observer, {mend.path: mend.new for mend in mends})
            return [document.root for document in documents_in(Source(result.text))]

        return attempt(found.location, objects)

    def _write(self, found: Found, mend: Mend) -> None:
        if not _still_holds(mend.path, mend.old):
            self.refusals[mend.path] = "it changed in the meantime"
            return
        try:
            files.replace(shown(mend.path), mend.new)
        except Error as error:
            self.errors.append(failure(error, found.location))
            self.refusals[mend.path] = "it can't be written"
        else:
            self.made.append(mend)


def _still_holds(path: Path, data: bytes) -> bool:
    with suppress(OSError):
        return path.read_bytes() == data
    return False


def _is_decodable(data: bytes) -> bool:
    """An Application's files are read leniently, and such a text must not be written back."""
    with suppress(Error):
        return bool(files.decode(data, None))
    return False
