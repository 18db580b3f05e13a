"""The app's repository. Its author is not the sidecar's owner, and may read nothing outside it."""

from os import walk
from os.path import realpath
from pathlib import Path, PurePosixPath

from postrender.messages import Error, Location


class Repository:
    def __init__(self, app_path: str) -> None:
        """The working directory is the app's folder, at `app_path` below the root."""
        self._app = Path.cwd()
        steps = PurePosixPath(app_path.strip("/")).parts
        # A path through a link hides the root, and then the app's folder is the limit.
        depth = len(steps) if self._app.parts[1:][-len(steps) :] == steps else 0
        self._root = (self._app, *self._app.parents)[depth]

    def resolve(self, name: str) -> str:
        """As in Argo's own Helm apps, a path starts at the app, or with `/` at the root."""
        if "://" in name or "\0" in name:
            raise _outside(name)
        start = self._root if name.startswith("/") else self._app
        return str(self.confine(start / name.lstrip("/"), name))

    def confine(self, path: Path, name: str) -> Path:
        real = Path(realpath(path))
        if not real.is_relative_to(self._root):
            raise _outside(name)
        return real

    def check_links(self, folder: Path | None = None) -> None:
        """Helm and Kustomize follow links, so none that they can reach may lead out."""
        folders = [folder or self._app]
        for top in folders:
            for parent, directories, files in walk(top):
                for entry in (Path(parent, name) for name in (*directories, *files)):
                    if entry.is_symlink():
                        target = self.confine(entry, str(entry.relative_to(self._root)))
                        if target.is_dir() and target not in folders:
                            folders.append(target)


def _outside(name: str) -> Error:
    remedy = "Keep the app's files in its repository"
    return Error("bad-parameter", "it leads outside the repository", remedy, Location(file=name))
