"""What kubectl reads and libyaml refuses, masked character for character so that spans hold.

Source: scannerc.go of go-yaml v2.4, beside scanner.c of libyaml 0.2.5.
"""

import re
from collections.abc import Callable
from typing import Any

from yaml.events import ScalarEvent

# Unicode keeps these for a program's own use, so no real text has them.
_BACKSLASH, _COLON = "\ufdd0", "\ufdd1"
_A_MASK = r"(?i)[\ufdd0\ufdd1]|\\u0*fdd[01]"
_GO_ONLY = r"""\\\\|\\(?=')|(?<![\]}"']):(?=[,\]}])"""


def mask_json(text: str) -> str:
    """Surrogates, tabs and some raw characters. No rule reads a value that has them."""
    if not re.match(r'\s*\{\s*"', text):
        return text
    text = re.sub(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}", r"\\ufffd", text)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufffe\uffff]", "\ufffd", text).replace("\t", " ")


def mask_go_yaml(text: str) -> str:
    r"""The escape in `"it\'s"`, and the colon that ends a scalar in `[a:, b]`."""
    if re.search(_A_MASK, text):
        return text
    masks = {"\\": _BACKSLASH, ":": _COLON}
    return re.sub(_GO_ONLY, lambda found: masks.get(found[0], found[0]), text)


def unmasking(next_event: Callable[[], Any]) -> Callable[[], Any]:
    """Gives the scalars of a text from `mask_go_yaml` their true values."""

    def next_unmasked_event() -> Any:
        event = next_event()
        if isinstance(event, ScalarEvent):
            backslash = "" if event.style == '"' else "\\"
            event.value = event.value.replace(_BACKSLASH, backslash).replace(_COLON, ":")
        return event

    return next_unmasked_event
