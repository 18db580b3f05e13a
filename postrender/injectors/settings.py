"""What the config can say about an injector."""

from functools import cached_property
from typing import Annotated, Literal, TypeAlias

from msgspec import UNSET, Meta, Struct, UnsetType

from postrender.injectors.globs import GlobIndex
from postrender.kube import quantity
from postrender.kube.requirements import SECTIONS, Size, Slot, Strength

Amount: TypeAlias = (
    Annotated[str | int | float | None, Meta(description="A quantity, or null for none.")]
    | UnsetType
)


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    """A part of the config."""


class Amounts(Section, frozen=True, rename="kebab"):
    cpu: Amount = UNSET
    memory: Amount = UNSET
    ephemeral_storage: Amount = UNSET


class Resources(Section, frozen=True):
    requests: Amounts = Amounts()
    limits: Amounts = Amounts()

    def given(self) -> dict[Slot, str | None]:
        return {
            (section, resource): None if amount is None else str(amount)
            for section, amounts in zip(SECTIONS, (self.requests, self.limits), strict=True)
            for resource, amount in (
                ("cpu", amounts.cpu),
                ("memory", amounts.memory),
                ("ephemeral-storage", amounts.ephemeral_storage),
            )
            if amount is not UNSET
        }


class SidecarSettings(Section, frozen=True, dict=True):
    resources: Resources = Resources()

    @cached_property
    def sizes(self) -> dict[Slot, Size | None]:
        """The configured sizes. None asks for no value, where a missing slot asks for nothing."""
        return {
            slot: None
            if text is None
            else Size(quantity.known(text), "config", strength=Strength.CONFIG)
            for slot, text in self.resources.given().items()
        }


class MeshSettings(SidecarSettings, frozen=True):
    namespaces: Annotated[
        tuple[str, ...] | None,
        Meta(description="Injected namespaces whose Namespace is not in the stream; globs."),
    ] = None
    native: Annotated[bool | None, Meta(description="Whether its sidecars are native.")] = None

    def lists(self, namespace: str | None) -> bool:
        if not self.namespaces or namespace is None:
            return "*" in (self.namespaces or ())
        return any(self._index.matching(namespace))

    @cached_property
    def _index(self) -> GlobIndex[bool]:
        index: GlobIndex[bool] = GlobIndex()
        for glob in self.namespaces or ():
            index.add(glob, True)
        return index


class QueueProxySettings(SidecarSettings, frozen=True):
    kserve_mode: Annotated[
        Literal["Knative", "Standard"] | None,
        Meta(description="The mode of an InferenceService that names none; Knative if unset."),
    ] = None
