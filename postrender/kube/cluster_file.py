"""Cluster files: captures, and plain `kubectl get -o yaml`. An object is parsed only on demand."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from postrender.kube.capture_header import FORMAT, CaptureHeader, digest, kind_name
from postrender.kube.kinds.surroundings import CAPTURE, GroupKind, is_list
from postrender.kube.objects import Object, group_of, objects_in
from postrender.kube.versions import Version, parse_version
from postrender.messages import Error, Location
from postrender.yamltext import Document, Number, Place, Source, documents_in

# How `capture` starts each object, so that it can be filed unread.
_HEAD = re.compile(
    r"""apiVersion: "?([\w./-]+)"?\r?\nkind: (\w+)\r?\nmetadata:\r?\n  name: "?([\w.:-]+)"?\r?\n"""
    r"""(?:  namespace: "?([\w-]+)"?\r?\n|(?!(?s:.*)\n  namespace:))"""
)


class ClusterFile:
    """One or several files, each laid over those before it. With none, it knows nothing."""

    def __init__(self, sources: Sequence[Source] = ()) -> None:
        self.is_given = bool(sources)
        self.version: Version | None = None
        self._captured: set[str] = set()
        self._filed: dict[GroupKind, dict[str | None, dict[str, Object | Document]]]
        self._filed = defaultdict(dict)
        for source in sources:
            self._read(source)

    def shows_all(self, kind: GroupKind) -> bool:
        """Whether an object of this kind that the file lacks is not in the cluster either."""
        return kind_name(kind) in self._captured

    def namespaces_with(self, kind: GroupKind) -> Iterable[str | None]:
        return self._filed[kind].keys()

    def within(self, namespace: str | None, kind: GroupKind) -> list[Object]:
        names = self._filed[kind].get(namespace, ())
        return [found for name in names if (found := self.get(kind, namespace, name))]

    def get(self, kind: GroupKind, namespace: str | None, name: str) -> Object | None:
        by_name = self._filed[kind].get(namespace, {})
        found = by_name.get(name)
        if isinstance(found, Document):
            found = by_name[name] = Object(Place(found))
        return found

    def _read(self, source: Source) -> None:
        documents = list(documents_in(source))
        holds_anything = False
        for index, document in enumerate(documents):
            document.locked = True
            head = _HEAD.match(document.text)
            if head and not is_list(head[2]) and head[2] != CAPTURE[1]:
                api_version, kind, name, namespace = head.groups()
                self._file((group_of(api_version), kind), namespace, name, document)
                holds_anything = True
                continue
            for found in objects_in(document, None):
                if found.group_kind == CAPTURE:
                    self._take_header(found, documents[index + 1 :])
                elif _is_object(found):
                    self._file(found.group_kind, found.namespace, found.name, found)
                holds_anything = True
        if not holds_anything:
            raise Error("bad-cluster", "the cluster file is empty", at=Location(file=source.file))

    def _file(
        self, kind: GroupKind, namespace: str | None, name: str, found: Object | Document
    ) -> None:
        self._filed[kind].setdefault(namespace, {})[name] = found

    def _take_header(self, capture: Object, following: list[Document]) -> None:
        header = _header(capture)
        written = list(_not_blank(following))[: header.objects]
        if len(written) < header.objects or (written and not _is_whole(written[-1], header)):
            message = (
                f"the capture is cut short or edited: it should end after {header.objects} objects"
            )
            raise _bad(message, capture)
        self._captured.update(header.captured)
        self.version = parse_version(header.server_version or "") or self.version


def _header(capture: Object) -> CaptureHeader:
    if capture.api_version != FORMAT:
        message = (
            f"the capture has the format {capture.api_version}, and this release reads {FORMAT}"
        )
        raise _bad(message, capture, "Upgrade postrender, or capture again with this release")
    fields = capture.place.mapping.items()
    plain = {key: value.decimal if isinstance(value, Number) else value for key, value in fields}
    try:
        return msgspec.convert(plain, CaptureHeader, strict=False)
    except msgspec.ValidationError as invalid:
        raise _bad(f"the capture's header is cut short or edited: {invalid}", capture) from None


def _not_blank(documents: list[Document]) -> Iterator[Document]:
    for document in documents:
        if document.text.startswith("apiVersion") or document.root is not None:
            yield document


def _is_whole(last: Document, header: CaptureHeader) -> bool:
    try:
        return digest(last.root) == header.last_object
    except Error:
        return False


def _is_object(found: Object) -> bool:
    """False for an empty List. kubectl writes a List's `kind` last, so one cut short has none."""
    if is_list(found.kind):
        return False
    if not (found.kind and found.name):
        raise _bad("this is no Kubernetes object; the cluster file may be cut short", found)
    return True


def _bad(message: str, found: Object, remedy: str = "") -> Error:
    place = found.place
    return Error(
        "bad-cluster", message, remedy, Location(file=place.document.file, line=place.line)
    )
