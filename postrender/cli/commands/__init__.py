"""The commands, a module each. One that needs something slow to load imports it when it runs."""

from importlib import import_module
from pkgutil import iter_modules

from postrender.cli.app import app

__all__ = ["app"]

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
