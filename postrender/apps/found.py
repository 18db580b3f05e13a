"""An app that a search has found."""

from pathlib import Path

from msgspec import Struct

from postrender.apps.charts import CHART
from postrender.apps.kustomizations import Use, kustomization_in
from postrender.apps.manifests import is_own
from postrender.apps.model import App, Directory, Helm
from postrender.apps.paths import shown
from postrender.messages import Location


class Found(Struct, frozen=True):
    app: App
    # Its plain manifests.
    files: tuple[Path, ...] = ()
    # What its kustomization uses.
    uses: tuple[Use, ...] = ()
    # The real path of each file that it is made of, or for a chart of its folder.
    parts: frozenset[Path] = frozenset()
    # Where an Application deploys it.
    declared: Location | None = None

    @property
    def location(self) -> Location:
        """The file to open where no closer one is known."""
        folder, settings = self.app.folder, self.app.settings
        file: Path | None
        if isinstance(settings, Directory):
            file = self.files[0] if self.files else folder
        else:
            file = folder / CHART if isinstance(settings, Helm) else kustomization_in(folder)
        name = self.declared.application if self.declared else None
        return Location(file=shown(file or folder), line=1, app=shown(folder), application=name)

    @property
    def key(self) -> tuple[Path, str, str, int, tuple[Path, ...]]:
        """It tells apps apart, and puts them in path order."""
        at = self.declared or Location()
        return self.app.folder, at.application or "", at.file or "", at.line or 0, self.files

    @property
    def transformers(self) -> list[Path]:
        """Where its kustomization runs postrender. The build leaves them out: they are configs."""
        files = (use.path for use in reversed(self.uses) if use.path and use.role == "plugin")
        return list(filter(is_own, dict.fromkeys(files)))
