"""The Application's plugin parameters. deploy/argocd/cmp.yaml announces the same ones."""

from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from postrender.apps.model import SOURCE_TYPES, Settings, Tool
from postrender.apps.source_types import source_type
from postrender.messages import Error

Converted = TypeVar("Converted")


class Parameters(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    """The plugin's own. All the others are the settings of one type of source."""

    source_type: Literal["helm", "kustomize", "directory"] | None = None
    config_file: str = ""
    cluster_file: str = ""
    allow_empty: bool = False


def parse_parameters(text: str, folder: Path) -> tuple[Parameters, Settings]:
    given = _by_name(text)
    for_source = {name for shape in SOURCE_TYPES.values() for name in _names(shape)}
    own = _convert({k: v for k, v in given.items() if k not in for_source}, Parameters)
    chosen: set[str] = {own.source_type} if own.source_type else set()
    settings = {}
    for name, shape in SOURCE_TYPES.items():
        settings[name] = _convert({k: v for k, v in given.items() if k in _names(shape)}, shape)
        if _said(settings[name]) - set(_names(Tool)):
            chosen.add(name)
    found = source_type(folder, chosen)
    if found == "directory" and (unused := sorted(_said(settings["helm"]))):
        message = f"`{unused[0]}` is for Helm and Kustomize, and the app is plain manifests"
        raise Error("bad-parameter", message, "Check the app's path, or remove it")
    return own, settings[found]


def _by_name(text: str) -> dict[str, object]:
    """Each parameter has one of three forms. An empty one counts as not given."""
    try:
        listed = msgspec.json.decode(text, type=list[dict[str, Any]] | None) or []
    except msgspec.MsgspecError as invalid:
        raise _wrong(invalid) from None
    values = {
        str(each.get("name")): each.get("string") or each.get("array") or each.get("map")
        for each in listed
    }
    return {name: value for name, value in values.items() if value}


def _names(shape: type[Struct]) -> tuple[str, ...]:
    return shape.__struct_encode_fields__


def _said(settings: Settings) -> set[str]:
    """A switch that is off says nothing, so `recurse: "false"` doesn't choose the directory."""
    values = msgspec.structs.astuple(settings)
    return {name for name, value in zip(_names(type(settings)), values, strict=True) if value}


def _convert(given: dict[str, object], shape: type[Converted]) -> Converted:
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as invalid:
        raise _wrong(invalid) from None


def _wrong(invalid: Exception) -> Error:
    shapes = (Parameters, *SOURCE_TYPES.values())
    names = dict.fromkeys(name for shape in shapes for name in _names(shape))
    message = f"the plugin parameters are wrong: {invalid}"
    return Error("bad-parameter", message, f"The parameters are: {', '.join(names)}")
