"""Opting out of rules: by an override, or by the owner's annotation."""

from postrender.config import Settings
from postrender.config.model import RULE_NAMES
from postrender.rules.outcomes import Warn
from postrender.yamltext import Place

SKIP = "postrender/skip"


class OptOut:
    def __init__(self, settings: Settings, *metadata: Place) -> None:
        self.warnings: list[Warn] = []
        self._settings = settings
        self._annotated: set[str] = set()
        for place in dict.fromkeys(metadata):
            self._read(place.at("annotations", SKIP))

    def cause(self, rule: str) -> str | None:
        """What skips the rule, if anything does."""
        if rule in self._annotated:
            return f"its `{SKIP}` annotation"
        return "an override" if self._settings.skips(rule) else None

    def _read(self, annotation: Place) -> None:
        """A wish that can't be read skips every rule, with a warning."""
        if annotation.value is None or annotation.text in ("", "false"):
            return
        names = {name.strip() for name in (annotation.text or "?").split(",")} - {""}
        self._annotated |= names if names <= set(RULE_NAMES) else set(RULE_NAMES)
        if not names <= {"true", *RULE_NAMES}:
            message = f"`{SKIP}` names something that is no rule, so every rule is skipped"
            remedy = f'Write "true", or some of {", ".join(RULE_NAMES)} with commas'
            self.warnings.append(Warn("bad-skip", message, annotation, remedy))
