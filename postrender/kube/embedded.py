"""YAML or JSON that stands as text in a ConfigMap."""

from postrender.kube.objects import Object
from postrender.messages import Error
from postrender.yamltext import Document, Place


def embedded(config_map: Object, key: str) -> Place | None:
    """None if there is no such key. Text that can't be read is an error, never "no facts"."""
    entry = config_map.place.at("data", key)
    if entry.text is None:
        return None
    document = Document(entry.text, entry.document.file, entry.line + 1, locked=True)
    try:
        document.root  # noqa: B018 (it parses the text)
    except Error as error:
        message = f"its entry `{key}` is neither YAML nor JSON: {error.message}"
        raise Error("bad-cluster", message, at=config_map.location(entry)) from None
    return Place(document)
