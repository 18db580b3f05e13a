"""The Kubernetes objects in a document, and a way to tell its kind without parsing it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TypeAlias

from postrender.messages import Error, Location
from postrender.yamltext import Document, Place, path_text

GroupKind: TypeAlias = tuple[str, str]

_TYPE_LINE = re.compile(
    r"""\n["']?(kind|apiVersion)["']?[ \t]*:(?: +(["']?)([\w./-]+)\2(?: +#.*| *\r?)$)?""", re.M
)
_NAME_LINE = re.compile(r"""\nmetadata:.*\n(?:[ #].*\n)*?  name: +["']?([\w.:-]+)""")
_HELM3_SOURCE = re.compile(r"(?:\s*#.*\n)*?\s*# Source: (.*\S)")
_HELM4_SOURCE = "postrenderer.helm.sh/postrender-filename"


class Object:
    def __init__(self, place: Place, default_namespace: str | None = None) -> None:
        self.place = place
        self.metadata = place / "metadata"
        self.group = _group((place / "apiVersion").text)
        self.kind = (place / "kind").text or ""
        self.name = (self.metadata / "name").text or ""
        self.namespace = (self.metadata / "namespace").text or default_namespace

    @cached_property
    def labels(self) -> dict[str, str]:
        return (self.metadata / "labels").texts

    @cached_property
    def annotations(self) -> dict[str, str]:
        return (self.metadata / "annotations").texts

    @cached_property
    def template(self) -> str | None:
        """The chart file that it came from, where Helm says."""
        return self.annotations.get(_HELM4_SOURCE) or _helm3_source(self.place.document)

    def __str__(self) -> str:
        name = self.name or (self.metadata / "generateName").text or "(unnamed)"
        return f"{self.kind} {self.namespace}/{name}" if self.namespace else f"{self.kind} {name}"

    def path_to(self, place: Place) -> str:
        return path_text(place.path[len(self.place.path) :])

    def location(self, place: Place) -> Location:
        file = place.document.file
        return Location(object=str(self), file=file, line=place.line, template=self.template)


def _group(api_version: str | None) -> str:
    return "?" if api_version is None else api_version.rpartition("/")[0]


def _helm3_source(document: Document) -> str | None:
    comment = _HELM3_SOURCE.match(document.text, 0, 2000)
    return comment[1] if comment else None


def objects_in(document: Document, default_namespace: str | None) -> list[Object]:
    root = Place(document)
    if root.value is not None and not isinstance(root.value, dict):
        message = "this is stray text or a bare list, not a Kubernetes object"
        remedy = "Keep logs out of the stream, and wrap a list in `kind: List`"
        raise Error("bad-yaml", message, remedy, Location(file=document.file, line=root.line))
    return [Object(place, default_namespace) for place in _unwrapped(root)]


def _unwrapped(place: Place) -> Iterator[Place]:
    if ((place / "kind").text or "").endswith("List") and (items := (place / "items").items):
        for item in items:
            yield from _unwrapped(item)
    elif place.mapping:
        yield place


def glance(document: Document) -> GroupKind | None:
    """The group and kind, if each is written once and plainly. Otherwise only parsing can tell."""
    lines = _TYPE_LINE.findall("\n" + document.text)
    fields = {key: value for key, _, value in lines if value}
    if len(lines) != 2 or len(fields) != 2 or fields["kind"].endswith("List"):
        return None
    return _group(fields["apiVersion"]), fields["kind"]


def identify(document: Document, at: Location) -> Location:
    """Add what can be told of the object in a document that may not parse."""
    kind = glance(document)
    name = _NAME_LINE.search("\n" + document.text)
    title = kind and (f"{kind[1]} {name[1]}" if name else kind[1])
    return Location(object=title, file=at.file, line=at.line, template=_helm3_source(document))
