"""The one exception that postrender raises on purpose."""

from msgspec import Struct


def printable(text: str) -> str:
    """Escape line breaks and control characters, so that a name can't forge a line of output."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class Location(Struct, frozen=True, kw_only=True):
    """What a message is about. Standard input has no `file`; `template` is Helm's."""

    object: str | None = None
    file: str | None = None
    line: int | None = None
    template: str | None = None

    def where(self) -> str:
        position = f"line {self.line}" if self.line else None
        if self.file:
            position = f"{self.file}:{self.line}" if self.line else self.file
        source = self.template and f"from {self.template}"
        details = ", ".join(filter(None, (position, source)))
        if self.object and details:
            return f"{self.object} ({details})"
        return self.object or details

    def describe(self, label: str, code: str, text: str) -> str:
        return printable(": ".join(filter(None, (label, code, self.where(), text))))


NOWHERE = Location()


class Error(Exception):
    """Bad input, config or usage. Nothing has been written when this is raised."""

    def __init__(self, code: str, message: str, remedy: str, at: Location = NOWHERE) -> None:
        super().__init__(code, message, remedy, at)
        self.code = code
        self.message = message
        self.remedy = remedy
        self.at = at

    def __str__(self) -> str:
        return self.at.describe("error", self.code, f"{self.message}. {self.remedy}.")
