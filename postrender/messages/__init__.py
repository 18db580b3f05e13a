"""All that postrender says: changes, findings and errors, with their codes and locations."""

from postrender.messages.codes import CODES, WARNING_CODES, Code
from postrender.messages.entries import Change, Error, Finding, Note
from postrender.messages.location import NOWHERE, Identity, Location, printable

__all__ = [
    "CODES",
    "NOWHERE",
    "WARNING_CODES",
    "Change",
    "Code",
    "Error",
    "Finding",
    "Identity",
    "Location",
    "Note",
    "printable",
]
