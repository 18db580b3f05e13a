"""What can be told of a document without parsing it."""

import re

from postrender.kube.kinds.surroundings import GroupKind, is_list
from postrender.kube.objects import group_of, helm3_source
from postrender.messages import Location
from postrender.yamltext import Document

_TYPE_LINE = re.compile(
    r"""\n["']?(kind|apiVersion)["']?[ \t]*:(?: +(["']?)([\w./-]+)\2(?: +#.*| *\r?)$)?""", re.M
)
_NAME_LINE = re.compile(r"""\nmetadata:.*\n(?:[ #].*\n)*?  name: +["']?([\w.:-]+)""")


def glance(document: Document) -> GroupKind | None:
    """The group and kind, if each is written once and plainly. Otherwise only parsing can tell."""
    lines = _TYPE_LINE.findall("\n" + document.text)
    fields = {key: value for key, _, value in lines if value}
    if len(lines) != 2 or len(fields) != 2 or is_list(fields["kind"]):
        return None
    return group_of(fields["apiVersion"]), fields["kind"]


def identify(document: Document, at: Location) -> Location:
    """Add what can be told of the object in a document that may not parse."""
    kind = glance(document)
    name = _NAME_LINE.search("\n" + document.text)
    title = kind and (f"{kind[1]} {name[1]}" if name else kind[1])
    return Location(object=title, file=at.file, line=at.line, template=helm3_source(document))
