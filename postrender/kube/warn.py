"""A warning about a place in a manifest: the one shape that every check and rule gives."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from msgspec import Struct

from postrender.yamltext import Place

if TYPE_CHECKING:
    from postrender.kube.objects import Object


class Warn(Struct, frozen=True):
    code: str
    message: str
    place: Place
    # With none, the code's own holds.
    remedy: str = ""
    # An object other than the pod's.
    about: "Object | None" = None
    # It is about the config or the stream, and is said for only one of the pods that show it.
    once: bool = False
    # Of one pod's warnings with the same code and topic, the first is enough.
    topic: Hashable = None
