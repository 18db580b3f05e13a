"""The Application's plugin parameters. deploy/argocd/cmp.yaml announces the same ones."""

from typing import Any

import msgspec
from msgspec import Struct

from postrender.messages import Error


class Parameters(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    config_file: str = ""
    allow_empty: bool = False
    recurse: bool = False
    release_name: str = ""
    value_files: tuple[str, ...] = ()
    values: str = ""
    set: dict[str, str] = {}
    set_string: dict[str, str] = {}
    skip_crds: bool = False
    skip_tests: bool = False

    def refuse_helm_options(self) -> None:
        if self.release_name or self.value_files or self.values or self.set or self.set_string:
            message = "the app has Helm parameters, but it is not rendered as a chart"
            raise Error("bad-parameter", message, "Check the app's path, or remove them")


def parse_parameters(text: str) -> Parameters:
    try:
        given = msgspec.json.decode(text, type=list[dict[str, Any]] | None) or []
        forms = ("string", "array", "map")
        named = {p.get("name"): next(filter(None, map(p.get, forms)), None) for p in given}
        return msgspec.convert({k: v for k, v in named.items() if v}, Parameters, strict=False)
    except (msgspec.MsgspecError, TypeError) as invalid:
        remedy = f"The parameters are: {', '.join(Parameters.__struct_encode_fields__)}"
        message = f"the plugin parameters are wrong: {invalid}"
        raise Error("bad-parameter", message, remedy) from None
