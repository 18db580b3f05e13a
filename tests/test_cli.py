"""The process: its options, streams, exit codes and signals."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

import postrender
from postrender.cli import app
from postrender.cli.options import Options, plain_options

from support import (
    EXAMPLES,
    MESH,
    POSTRENDER,
    call,
    cli,
    dump,
    environment,
    k8s,
    load,
    output,
    refusal,
    sizes,
    workload,
    write,
)

CLEAN = (EXAMPLES / "rendered.yaml").read_text()
CONFIG = EXAMPLES / "postrender.yaml"
DOUBTFUL = dump(workload(resources=sizes("1GB")))


def test_the_function_and_the_command_agree():
    result = postrender.render(CLEAN, CONFIG.read_text())
    assert result.text == output(sys.executable, "-m", "postrender", "-c", CONFIG, stdin=CLEAN)
    assert {change.rule for change in result.changes} == {"resources", "sidecars", "eviction"}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.removesuffix("\n"),
        lambda text: text.replace("# sized for the sale", "# 促销 — распродажа 🎉"),
        lambda text: text.replace("spec:\n", "spec: \t\n"),
    ],
)
def test_a_manifest_as_people_save_it(save):
    expected = output(POSTRENDER, "-c", CONFIG, stdin=CLEAN)
    assert output(POSTRENDER, "-c", CONFIG, stdin=save(CLEAN)) == save(expected)


def test_a_json_list_stays_one():
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": load(CLEAN)}, indent=2)
    expected = load(output(POSTRENDER, "-c", CONFIG, stdin=CLEAN))
    assert json.loads(output(POSTRENDER, "-c", CONFIG, stdin=listed))["items"] == expected


def test_several_files_are_one_stream(tmp_path):
    labelled = k8s("v1", "Namespace", "shop", None, {"labels": {"istio-injection": "enabled"}})
    write(tmp_path, {"a.yaml": dump(workload()).rstrip(), "b.yaml": "\ufeff" + dump(labelled)})
    done = cli("-f", "a.yaml", "-f", "b.yaml", "-v", cwd=tmp_path)
    assert len(load(done.stdout)) == 2
    assert "change: eviction: Deployment shop/app (a.yaml:" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "stdin", "start"),
    [
        ([], CLEAN + "---\na: [\n", "error: bad-yaml: line 78"),
        ([], "# é".encode("latin-1"), "error: bad-yaml: line 1: the text is not UTF-8"),
        (["-f", "absent.yaml"], "", "error: io: absent.yaml: can't read it"),
        (["-c", "."], CLEAN, "error: io: .: can't read it"),
        (["--kube-version", "new"], CLEAN, "error: bad-config: `new`"),
        (["--report", "absent/report.json"], CLEAN, "error: io: absent/report.json"),
        (["diff"], "a: [", "error: bad-yaml"),
        (["explain"], "a: [", "error: bad-yaml"),
    ],
)
def test_it_fails_closed(arguments, stdin, start):
    assert refusal(cli(*arguments, stdin=stdin)).startswith(start)


@pytest.mark.parametrize("arguments", [["--stric"], ["-c"], ["chekc"], ["check", "--format=xml"]])
def test_bad_usage(arguments):
    done = cli(*arguments, stdin=CLEAN)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr


def test_a_warning_passes_unless_strict():
    done = cli(stdin=DOUBTFUL)
    assert (done.returncode, done.stdout) == (0, DOUBTFUL)
    assert done.stderr.startswith("warning: bad-quantity: Deployment shop/app (line 17): ")
    for strict in (
        cli("--strict", stdin=DOUBTFUL),
        cli(stdin=DOUBTFUL, env={"POSTRENDER_STRICT": 1}),
    ):
        assert (strict.returncode, strict.stdout) == (1, "")
        assert strict.stderr == done.stderr.replace("warning:", "error:")


def test_the_report(tmp_path, snapshot):
    report = tmp_path / "report.json"
    output(POSTRENDER, stdin=f"{CLEAN}---\n{DOUBTFUL}", env={"POSTRENDER_REPORT": report})
    assert report.read_text() == snapshot


def test_verbose_says_why_a_pod_was_passed_over():
    said = cli("-v", "-c", CONFIG, stdin=dump(workload(namespace="other"))).stderr
    assert "passed: sidecars: Deployment other/app (line 1): namespace other is not in" in said


@pytest.mark.parametrize(
    "arguments",
    [
        ["-f", "a", "--file=b", "-c", "c", "--config", "d", "-n", "x", "--namespace=y"],
        ["--kube-version", "1.34", "--report", "--strict", "-v"],
        ["--cluster", "a", "--cluster=b", "--only", "resources"],
        ["--strict", "--verbose", "--file", "-", "--config=a=b"],
    ],
)
def test_the_quick_parser_agrees_with_typer(arguments, monkeypatch):
    seen = []
    monkeypatch.setattr(app, "execute", lambda _, options: seen.append(options))
    monkeypatch.setattr(os, "isatty", lambda _: False)
    app.app(arguments, obj=Options(), standalone_mode=False)
    assert seen == [plain_options(arguments)]


def test_the_filter_loads_nothing_that_it_does_not_use():
    done = call(sys.executable, "-X", "importtime", POSTRENDER, "-c", CONFIG, stdin=CLEAN)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yaml" in loaded
    assert loaded.isdisjoint({"typer", "rich", "jsonmerge", "postrender.reports.explain"})


def test_version():
    assert output(POSTRENDER, "--version") == f"postrender {postrender.__version__}\n"


def test_with_nothing_piped_it_prints_its_help():
    ours, theirs = pty.openpty()
    done = subprocess.run([POSTRENDER], stdin=theirs, capture_output=True, timeout=60)
    os.close(ours), os.close(theirs)
    assert done.stdout.startswith(b"Usage: postrender")


def test_empty_input_gives_helm_4_a_comment():
    assert output(POSTRENDER) == ""
    assert output(POSTRENDER, env={"HELM_PLUGIN_NAME": "postrender"}).startswith("# ")


def started():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([POSTRENDER], env=environment(), **pipes)


def test_a_closed_pipe_ends_it_silently():
    with started() as process:
        process.stdout.close()
        process.stdin.write(CLEAN.encode())
        process.stdin.close()
        assert (process.wait(), process.stderr.read()) == (-signal.SIGPIPE, b"")


def test_ctrl_c_ends_it_silently():
    previous = signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # or a child inherits "ignore"
    with started() as process:
        signal.signal(signal.SIGINT, previous)
        process.stdin.write(b"#" * 2**20)  # more than a pipe holds, so it is reading by now
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stdout.read(), process.stderr.read()) == (-2, b"", b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([POSTRENDER], input=b"a: 1", stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr[:10]) == (2, b"error: io:")


@pytest.mark.parametrize("command", [[], ["diff"], ["check"], ["explain"]])
def test_the_locale_makes_no_difference(command, tmp_path):
    text = dump(workload(name="NAME", resources=sizes("1GB"))).replace("NAME", "магазин")
    arguments = (*command, "-c", write(tmp_path, {"config": MESH}) / "config")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    usual, other = cli(*arguments, stdin=text), cli(*arguments, stdin=text, env=ascii_only)
    assert (other.stdout, other.stderr) == (usual.stdout, usual.stderr)
    assert "магазин" in other.stdout
