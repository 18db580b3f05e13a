"""What a rule can answer: an edit with its reason, a warning, or why it passed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from msgspec import Struct

from postrender.kube.objects import Object
from postrender.kube.pods import Pod
from postrender.rules.context import Context
from postrender.yamltext import Place


class Set(Struct, frozen=True):
    target: Place
    value: object
    before: str | None = None

    def apply(self) -> None:
        self.target.set(self.value, before=self.before)


class Move(Struct, frozen=True):
    source: Place
    target: Place

    def apply(self) -> None:
        self.source.move_to(self.target)


class Remove(Struct, frozen=True):
    target: Place

    def apply(self) -> None:
        self.target.remove()


Operation: TypeAlias = Set | Move | Remove


class Edit(Struct, frozen=True):
    """Operations made together or not at all. `about` is an object other than the pod's."""

    reason: str
    place: Place
    operations: Sequence[Operation]
    about: Object | None = None


class Warn(Struct, frozen=True):
    """`once` is for what is wrong with the config or the stream, and not with this pod."""

    code: str
    message: str
    remedy: str
    place: Place
    about: Object | None = None
    once: bool = False


class Pass(Struct, frozen=True):
    reason: str


Outcome: TypeAlias = Edit | Warn | Pass
Outcomes: TypeAlias = Iterator[Outcome]


class Rule(Struct, frozen=True):
    """A rule that `resizes` containers is undone for a pod that it would get refused."""

    name: str
    run: Callable[[Pod, Context], Outcomes]
    resizes: bool = False


def annotate(pod: Pod, annotations: Mapping[str, str], reason: str) -> Edit:
    block = pod.metadata / "annotations"
    operations: list[Operation] = [Set(block / key, value) for key, value in annotations.items()]
    if pod.metadata.value is None:
        operations.insert(0, Set(pod.metadata, {}, before="spec"))
    return Edit(reason, block, operations)
