"""kubectl reads the same objects from the filter's output as from its input. It needs no server."""

import json
import re

import pytest

from postrender.yamltext import Document

from programs.finding import find
from support import POSTRENDER, dump, k8s, output


def config_map(name, value="v"):
    return k8s("v1", "ConfigMap", name, data={"key": value})


def read_by_kubectl(*paths):
    files = [f"--filename={path}" for path in paths]
    printed = output(find("kubectl"), "label", "--local", "-o", "json", *files, "read=yes")
    return [json.loads(text) for text in re.findall(r"(?ms)^\{.*?^\}", printed)]


AWKWARD = "a/b \\/ \\ud83d 😀 \x85 \x7f \u2028 \ud83d."
FILES = {
    "yaml": dump(config_map("a"), config_map("b")).encode(),
    "an unfinished block": (dump(config_map("c")) + "  last: |\n    line").encode(),
    "jq": "".join(json.dumps(config_map(name), indent=2) + "\n" for name in "de").encode(),
    "one line": "".join(json.dumps(config_map(name)) for name in "fgh").encode(),
    "escapes": json.dumps(config_map("i", AWKWARD)).replace("/", "\\/").encode(),
    "raw": json.dumps(config_map("j", AWKWARD[:-2]), ensure_ascii=False).encode(),
    "tabs": ("\t" + json.dumps(config_map("k"), indent="\t") + "\n\t\n").encode(),
    "json, then yaml": (
        json.dumps(config_map("l", "😀")) + "\n---\n" + dump(config_map("m"))
    ).encode(),
    "utf-16": json.dumps(config_map("n", "😀"), indent=1).replace("\n", "\r\n").encode("utf-16"),
    "a bom": ("---\n" + dump(config_map("o"))).encode("utf-8-sig"),
    "flow yaml": json.dumps(config_map("p")).replace('"v"', "'\\/'").encode(),
    "empty": b"",
}


@pytest.mark.parametrize("first", FILES)
def test_joined_files(first, tmp_path):
    paths = []
    for number, data in enumerate([FILES[first], *FILES.values()]):
        paths.append(tmp_path / f"{number}.yaml")
        paths[-1].write_bytes(data)
    joined = tmp_path / "joined.yaml"
    joined.write_bytes(output(POSTRENDER, *(f"--file={path}" for path in paths)).encode())
    expected = read_by_kubectl(*paths)
    assert len(expected) >= 15
    assert read_by_kubectl(joined) == expected


@pytest.mark.parametrize(
    "spec",
    [
        r"""{a: "it\'s", b: 'it\', c: "\\'", d: x\'y}""",
        "[--prefix, app:, a :, http://x:, {k:}, {k: v:}, {'k':}, 'x:, y', z::]",
        "\n  a: [b:]\n  c: |\n    d:, \\'\n  ? e\n  f: 'g'",
    ],
)
def test_what_only_gos_parser_accepts(spec, tmp_path):
    text = f"{dump(k8s('example.com/v1', 'Thing'))}spec: {spec}\n"
    (tmp_path / "thing.yaml").write_text(text)
    [thing] = read_by_kubectl(tmp_path / "thing.yaml")
    assert Document(text).root["spec"] == thing["spec"]
    assert output(POSTRENDER, stdin=text) == text
