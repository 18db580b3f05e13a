"""One reason for which the API server would refuse a pod."""

from collections.abc import Hashable

from msgspec import Struct

from postrender.kube.requirements import Size


class Refusal(Struct, frozen=True):
    """`cause` and `sizes` are the reason as values: what is broken, and by which sizes."""

    code: str
    reason: str
    cause: tuple[Hashable, ...]
    sizes: tuple[Size | None, ...] = ()
    # The container and the resource, where the fault lies within one container.
    topic: tuple[str, str] | None = None

    @property
    def amounts(self) -> tuple[Hashable, ...]:
        """An assumed size is not the real one, even if a size that is written out equals it."""
        return tuple((size.milli, size.assumed) if size else None for size in self.sizes)
