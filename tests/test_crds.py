"""The filter takes a large chart's CRDs around the engine. `render` doesn't, so it can judge."""

import errno
import json
import os
import signal

import pytest

import postrender
from postrender.cli.crds import parted
from postrender.cli.second_core import start_testing
from postrender.engine import Inputs

from support import call, cli, dump, k8s, load, refusal, sizes, template, workload, write

SCHEMA = {f"field{number}": {"description": "café " * 40} for number in range(1500)}
CRD = dump(k8s("apiextensions.k8s.io/v1", "CustomResourceDefinition", namespace=None, spec=SCHEMA))
CRD = CRD.replace("\\xE9", "é")
MISPLACED = dump(workload(resources=sizes("100m")))
DOUBTFUL = dump(workload(name="doubtful", resources=sizes("1GB")))
FUNCTION = dump({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": []})


def chart(*documents, first=MISPLACED):
    return "---\n".join([first, CRD, MISPLACED, CRD, *documents, CRD, DOUBTFUL])


SHORTCUT = {
    "plain": chart(),
    "a CRD first and last": chart(first=CRD) + "---\n" + CRD,
    "no final newline": chart() + "---\n" + CRD.rstrip(),
    "CRLF": chart().replace("\n", "\r\n"),
    "a BOM": "\ufeff" + chart(first=CRD),
    "an end marker": chart(CRD + "...\n"),
    "an alias": chart(CRD + "a: &a b\nc: *a\n"),
}
LONG_WAY = {
    "a workload after an end marker": chart(CRD + "...\n" + MISPLACED),
    "a workload after a marker with a BOM": chart(CRD + "\ufeff---\n" + MISPLACED),
    "a workload that quotes a CRD": chart(
        MISPLACED + f'note: "{"long " * 1000}\nkind: CustomResourceDefinition\n"\n'
    ),
    "a kind of another group": chart(CRD.replace("apiextensions.k8s.io", "example.com")),
    "a ResourceList too late to count": "---\n".join([CRD, CRD, FUNCTION, chart()]),
}
BROKEN = {
    "a CRD": chart(CRD + "a: [\n"),
    "an unknown alias in a CRD": chart(CRD + "a: *b\n"),
    "a control character in a CRD": chart(CRD + "a: \x00\n"),
    "a CRD's marker": chart() + "---x\n" + CRD,
    "a workload": chart(MISPLACED + "a: [\n"),
    "a CRD before a workload": chart(CRD + "a: [\n", MISPLACED + "b: [\n"),
}


def cases(texts):
    return pytest.mark.parametrize("text", texts.values(), ids=texts)


@pytest.fixture
def one_core(monkeypatch):
    def refuse():
        raise OSError(errno.EAGAIN, "no more processes")

    monkeypatch.setattr(os, "fork", refuse)


@cases(SHORTCUT | LONG_WAY)
def test_the_answer_is_the_same_either_way(text, tmp_path):
    done = cli("--report", tmp_path / "report.json", stdin=text)
    report, expected = json.loads((tmp_path / "report.json").read_text()), postrender.render(text)
    assert (done.returncode, done.stdout == expected.text, done.stdout == text) == (0, True, False)
    assert done.stderr.splitlines() == list(map(str, expected.findings)) != []
    assert [at["line"] for at in report["changes"]] == [at.line for at in expected.changes]


@cases(BROKEN)
def test_an_error_is_the_same_either_way(text):
    with pytest.raises(postrender.Error) as caught:
        postrender.render(text)
    assert refusal(cli(stdin=text)) == str(caught.value)


@cases(SHORTCUT | LONG_WAY | BROKEN)
def test_only_sound_crds_go_around_the_engine(text, one_core):
    rewritten = parted(text.encode(), None).rewrite(Inputs([]))
    assert (rewritten is not None) == (text in SHORTCUT.values())


@pytest.mark.parametrize("line", ["  field7:\n", "kind: Deployment\n"])
def test_bytes_that_are_not_utf_8_are_refused(line):
    data = chart().encode().replace(line.encode(), b"# \xff\n" + line.encode(), 1)
    number = data[: data.index(b"\xff")].count(b"\n") + 1
    assert f"line {number}: the text is not UTF-8" in refusal(cli(stdin=data))


def test_a_config_can_name_crds_as_workloads(tmp_path):
    kind = {"group": "apiextensions.k8s.io", "kind": "CustomResourceDefinition"}
    write(tmp_path, {"config": {"workloads": [kind | {"podTemplates": ["pod"]}]}})
    text = chart(CRD + dump({"pod": template(resources=sizes("100m"))}))
    objects = load(cli("-c", tmp_path / "config", stdin=text).stdout)
    [pod] = [found["pod"] for found in objects if "pod" in found]
    assert pod["spec"]["containers"][0]["resources"] == sizes("100m")


def test_a_file_keeps_its_name_in_messages(tmp_path):
    write(tmp_path, {"chart.yaml": chart()})
    [finding] = postrender.render(chart()).findings
    assert f"chart.yaml:{finding.line}" in cli("--file", "chart.yaml", cwd=tmp_path).stderr


def test_strict_withholds_the_crds_too():
    done = cli("--strict", stdin=chart())
    assert (done.returncode, done.stdout) == (1, "")


@pytest.mark.parametrize("ending", ["", "a: [\n"])
def test_a_caller_that_ignores_sigchld_hides_nothing(ending):
    text = chart(first=CRD + ending)
    done = cli(stdin=text, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert done.stdout == ("" if ending else postrender.render(text).text)


@pytest.mark.parametrize("failing", [None, 0, 255, 256, 999])
def test_every_item_is_tested(failing, one_core):
    all_pass = start_testing(lambda item: item != failing, range(1000))
    assert all_pass() == (failing is None)


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [("True", True), ("False", False), ("1 / 0", False), ("os.kill(os.getpid(), 9)", False)],
)
def test_the_second_core_has_to_vouch_for_what_it_took(verdict, expected):
    program = f"""
import os
from postrender.cli.second_core import start_testing
taken, tell = os.pipe()
all_pass = start_testing(lambda item: os.write(tell, b".") and {verdict}, ["the only item"])
os.read(taken, 1)
print(all_pass())
"""
    assert call("python", "-c", program).stdout == f"{expected}\n"
