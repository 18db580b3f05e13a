"""The annotation with which an owner opts out."""

from postrender.config.model import RULE_NAMES
from postrender.rules.outcomes import Warn
from postrender.yamltext import Place

SKIP = "postrender/skip"


def opted_out(*metadata: Place) -> tuple[set[str], list[Warn]]:
    """The rules to skip. A wish that can't be read skips them all, with a warning."""
    skipped: set[str] = set()
    warnings = []
    for place in dict.fromkeys(metadata):
        annotation = place.at("annotations", SKIP)
        if annotation.value is None or annotation.text in ("", "false"):
            continue
        names = {name.strip() for name in (annotation.text or "?").split(",")} - {""}
        skipped |= names if names <= set(RULE_NAMES) else set(RULE_NAMES)
        if not names <= {"true", *RULE_NAMES}:
            message = f"`{SKIP}` names something that is no rule, so every rule is skipped"
            remedy = f'Write "true", or some of {", ".join(RULE_NAMES)} with commas'
            warnings.append(Warn("bad-skip", message, remedy, annotation))
    return skipped, warnings
