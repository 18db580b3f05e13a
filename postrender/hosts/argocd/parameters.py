"""The plugin's parameters, as the cmp-server hands them over."""

from pathlib import Path
from typing import Any

import msgspec

from postrender.apps.model import Settings
from postrender.apps.parameters import Parameters, by_name, read_parameters, wrong_parameters


def parse_parameters(text: str, folder: Path) -> tuple[Parameters, Settings]:
    try:
        listed = msgspec.json.decode(text, type=list[dict[str, Any]] | None)
    except msgspec.MsgspecError as invalid:
        raise wrong_parameters(invalid) from None
    return read_parameters(by_name(listed or ()), folder)
