"""Argo CD's build variables in an app's settings (`Env.Envsubst`, which is Go's `os.Expand`)."""

import re

from msgspec import Struct

from postrender.messages import Error, Location

_PARTS = "NAME NAMESPACE PROJECT_NAME REVISION REVISION_SHORT REVISION_SHORT_8"
_SOURCE_PARTS = "SOURCE_PATH SOURCE_REPO_URL SOURCE_TARGET_REVISION"
BUILD_VARIABLES = tuple(f"ARGOCD_APP_{part}" for part in f"{_PARTS} {_SOURCE_PARTS}".split())

_REFERENCE = re.compile(r"\$(?:\{([^}]*)\}|([-*#$@!?\d]|\w+)|\{)", re.ASCII)
_OTHER_SOURCE = re.compile(r"\$([\w-]+)/")


class Variables(Struct, frozen=True):
    """Argo CD drops any other `$name`, and reads `$$` as `$`, unless it `keeps_others`."""

    values: dict[str, str] = {}
    keeps_others: bool = False

    def expand(self, text: str) -> str:
        return _REFERENCE.sub(self._value, text)

    def expand_path(self, path: str) -> str:
        # Dropping the name would read a file of this repository in place of the one meant.
        other = _OTHER_SOURCE.match(path)
        if other and other[1] not in BUILD_VARIABLES:
            message = "it is a file of another source, which is not at hand"
            remedy = "Keep the file in the app's repository"
            raise Error("bad-parameter", message, remedy, Location(file=path))
        return self.expand(path)

    def _value(self, reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        if name in BUILD_VARIABLES:
            return self.values.get(name, "")
        if self.keeps_others:
            return reference[0]
        return "$" if name == "$" else ""
