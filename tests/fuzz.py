"""Coverage-guided fuzzing: `python tests/fuzz.py TARGET [libFuzzer flags]`, or `make fuzz`."""

import math
import random
import re
import sys
import tempfile
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["postrender"]):
    from postrender import Error, render
    from postrender.kube import quantity
    from postrender.yamltext import Document, Source, documents_in, split

from support import EXAMPLES, TESTS
from yaml_styles import Author, edit, unshared

CONFIG = (EXAMPLES / "systems/postrender.yaml").read_text()
MANIFESTS = (EXAMPLES / "rendered.yaml").read_text()
UNITS = {unit: Fraction(1000) ** power for power, unit in enumerate("num kMGTPE", -3)}
UNITS |= {f"{unit}i": 1024**power for power, unit in enumerate("KMGTPE", 1)}


def splitter(text):
    """Nothing is lost, and the quick syntax check lets nothing broken through."""
    with suppress(Error):
        pieces = list(split(Source(text)))
        assert "".join(getattr(piece, "text", piece) for piece in pieces) == text
        for document in (piece for piece in pieces if isinstance(piece, Document)):
            document.check()
            try:
                assert document.tree
            except Error as error:
                assert re.search("key is a null|merges only|marker follows", error.message)


def splicer(text):
    """An edit is refused, or a full parse of the result gives just what was intended."""
    try:
        [document] = documents_in(Source(text))
        model = unshared(document.root)
    except (Error, ValueError):
        return
    if not isinstance(model, dict):
        return
    chance = random.Random(text)
    for _ in range(chance.randint(1, 3)):
        edit(chance, document, model)
    try:
        result = document.render()
    except Error:
        return
    assert Document(result).root == model
    assert not re.search(r"(?m)^---", result)  # kubectl would cut the document there


def quantities(text):
    """A value equals the same worked out in fractions, and survives being written."""
    with suppress(quantity.AbsurdQuantity):
        if parsed := quantity.parse(text):
            number, unit = re.fullmatch(r"(.*?)([numkMGTPE]|[KMGTPE]i)?", text).groups(" ")
            value = Fraction(re.sub(r"^[-+]?", "0", number)) * UNITS[unit]
            value = min(value, 2**63 - 1) if unit.endswith("i") else value
            assert abs(parsed.milli) == math.ceil(value * 1000)
            assert quantity.parse(quantity.from_milli(parsed.milli).text).milli == parsed.milli


def settles(manifests, settings):
    """There is a clear error, or a result that a second run leaves as it is."""
    try:
        result = render(manifests, settings)
    except Error as error:
        assert "\n" not in str(error)
        return
    assert result.changes or result.text == manifests or "ResourceList" in manifests
    assert render(result.text, settings).text == result.text


def config(text):
    settles(MANIFESTS, text)


def manifests(text):
    settles(text, CONFIG)


def texts(paths):
    return [path.read_text("utf-8") for path in paths]


STYLES = [Author(random.Random(seed)).document()[0] for seed in range(60)]
CASES = texts([*TESTS.glob("cases/*.yaml"), *EXAMPLES.glob("systems/*.yaml")])
SEEDS = {
    splitter: [*STYLES, '{"a": 1}\n{"b": [2]}', "---\na: 1\n...\n--- # b\n"],
    splicer: [*STYLES, '{\n\t"a": {"b": [1, {}]}\n}', "? a\n: b\nc: !!map\n  d: >2\n    e\n"],
    quantities: ["1.5Gi", "100m", "-1e3"],
    config: texts([*EXAMPLES.glob("**/postrender.yaml")]),
    manifests: CASES,
}


def main():
    [target] = (function for function in SEEDS if function.__name__ == sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS[target]):
            Path(folder, str(number)).write_bytes(seed.encode())
        flags = [sys.argv[0], folder, "-max_len=2000", "-timeout=20", *sys.argv[2:]]
        atheris.Setup(flags, lambda data: target(data.decode(errors="ignore")))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
