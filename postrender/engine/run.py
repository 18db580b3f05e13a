"""Text in, the rules in order, verified text out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct

from postrender.config import Config
from postrender.engine.guards import rewrite_knative_config, rewrite_pod
from postrender.engine.journal import Journal
from postrender.engine.stream import Stream
from postrender.kube.cluster import (
    CONFIG_MAP,
    CONSULTED_BY_REPORTS,
    CONSULTED_BY_RULES,
    KNATIVE_MAPS,
    Cluster,
)
from postrender.kube.objects import GroupKind, Object, glance, identify, objects_in
from postrender.kube.pods import Pod, pods_of
from postrender.messages import Change, Error, Finding
from postrender.rules import RULES
from postrender.rules.context import Context
from postrender.rules.outcomes import Rule
from postrender.yamltext import Document


class Result(Struct, frozen=True):
    """The rewritten text, what was changed in it, and what was found."""

    text: str
    changes: tuple[Change, ...]
    findings: tuple[Finding, ...]


class Run:
    """The rules applied to a stream.

    A plain run parses only the documents that a rule reads, and lets go of each workload as soon
    as it is written. A `detailed` one keeps every object and pod, for the reports.
    """

    def __init__(
        self,
        stream: Stream,
        config: Config,
        *,
        detailed: bool = False,
        rules: Sequence[Rule] = RULES,
    ) -> None:
        self.stream = stream
        self.journal = Journal(detailed=detailed)
        self.pods: list[tuple[Pod, Context]] = []
        self._config = config
        self._rules = rules
        self._written: dict[Document, str] = {}

        # What a pod depends on can stand anywhere in the stream, so that is read first.
        held: dict[int, list[Object]] = {}
        workloads = []
        for index, document in stream.documents():
            kind = glance(document)
            with _naming(document):
                if kind is None or self._is_consulted(kind, document):
                    held[index] = objects_in(document, config.namespace)
                elif kind in config.kinds:
                    workloads.append(index)
                else:
                    document.check()
        consulted = (found for objects in held.values() for found in objects)
        self.cluster = Cluster(consulted, config.version)

        for holder in self.cluster.knative_configs if rules else ():
            with _naming(holder.place.document):
                rewrite_knative_config(holder, config, self.cluster, self.journal)
        for index in sorted([*held, *workloads]):
            document = stream.document(index)
            with _naming(document):
                for owner in held.get(index) or objects_in(document, config.namespace):
                    self._rewrite(owner)
                if index not in held and not detailed:
                    stream.settle(index)

    def _is_consulted(self, kind: GroupKind, document: Document) -> bool:
        if kind == CONFIG_MAP:
            return any(name in document.text for name in KNATIVE_MAPS)
        return kind in CONSULTED_BY_RULES or (
            self.journal.detailed and kind in CONSULTED_BY_REPORTS
        )

    def _rewrite(self, owner: Object) -> None:
        kind = self._config.kinds.get((owner.group, owner.kind))
        if kind is None or owner.annotations.get("config.kubernetes.io/local-config") == "true":
            return
        for pod in pods_of(owner, kind):
            context = Context(pod, self._config, self.cluster)
            rewrite_pod(pod, context, self._rules, self.journal)
            if self.journal.detailed:
                self.pods.append((pod, context))

    def written(self, document: Document) -> str:
        """Its final text, spliced and verified only once. A later edit would not show."""
        if document not in self._written:
            with _naming(document):
                self._written[document] = document.render()
        return self._written[document]

    def result(self) -> Result:
        pieces = self.stream.pieces
        texts = [self.written(piece) if isinstance(piece, Document) else piece for piece in pieces]
        changes = self.stream.in_order(self.journal.changes)
        return Result("".join(texts), changes, self.stream.in_order(self.journal.findings))


@contextmanager
def _naming(document: Document) -> Iterator[None]:
    """Add the object to an error that knows only a line."""
    try:
        yield
    except Error as error:
        if error.at.object is None and error.code != "bad-config":
            error.at = identify(document, error.at)
        raise
