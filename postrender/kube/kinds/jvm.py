"""Memory as Spark and Flink spell it, where `2048m` is 2Gi."""

import re

from postrender.yamltext import Place

MEBIBYTE = 2**20

_MEMORY = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) ?([kmgt]?)i?b?")


def bytes_at(place: Place, *, plain_unit: int = 1) -> int | None:
    match = _MEMORY.fullmatch((place.text or "").lower())
    if not match:
        return None
    number, prefix = match.groups()
    return int(float(number) * (1024 ** ("kmgt".index(prefix) + 1) if prefix else plain_unit))
