"""Running the rules on each app that the options name."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from postrender.cli.options import Options
from postrender.cli.reading import read_inputs
from postrender.engine import Observer, Result, rewrite

Watching = TypeVar("Watching", bound=Observer)


def over_apps(
    options: Options, observer: Callable[[], Watching], *, checks: bool = False
) -> tuple[Result, list[Watching]]:
    """The results as one, and a new observer for each app, once it has seen that app."""
    watching = observer()
    return rewrite(replace(read_inputs(options), checks=checks), watching), [watching]
