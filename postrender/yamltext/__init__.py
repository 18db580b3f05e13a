"""YAML that is read as Kubernetes reads it, and edited without disturbing the text around."""

from postrender.yamltext.document import Document
from postrender.yamltext.join import join
from postrender.yamltext.place import Path, Place, path_text
from postrender.yamltext.scalars import Number, as_text, flow_text
from postrender.yamltext.split import MAX_STREAM_BYTES, Source, check_size, documents_in, split

__all__ = [
    "MAX_STREAM_BYTES",
    "Document",
    "Number",
    "Path",
    "Place",
    "Source",
    "as_text",
    "check_size",
    "documents_in",
    "flow_text",
    "join",
    "path_text",
    "split",
]
