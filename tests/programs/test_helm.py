import contextlib
import json
import os
import pty
import subprocess

from programs.finding import find, through_postrender
from support import EXAMPLES, assert_all_three_rewrites, dump, environment, load, output, write

CHART, CONFIG = EXAMPLES / "chart", EXAMPLES / "postrender.yaml"
TEMPLATE = ("template", "shop", CHART, "--namespace", "shop")


def test_the_example_chart(helm):
    assert_all_three_rewrites(load(helm.output(*TEMPLATE, *through_postrender("-c", CONFIG))))


def test_the_rendered_example_is_what_helm_renders(helm3):
    assert helm3.output(*TEMPLATE) == (EXAMPLES / "rendered.yaml").read_text()


def test_show_only_still_finds_its_template(helm):
    only = ("--show-only", "templates/web.yaml")
    [web] = load(helm.output(*TEMPLATE, *only, *through_postrender("-c", CONFIG)))
    assert_all_three_rewrites([web])


def test_a_chart_that_renders_nothing(helm, tmp_path):
    write(tmp_path, {"Chart.yaml": {"apiVersion": "v2", "name": "empty", "version": "1.0.0"}})
    assert load(helm.output("template", tmp_path, *through_postrender())) == []


def test_an_error_stops_helm_and_reaches_the_report(helm, tmp_path):
    report = tmp_path / "report.json"
    done = helm.call(*TEMPLATE, *through_postrender("-c", "absent.yaml", "--report", report))
    assert (done.returncode, done.stdout) == (1, "")
    [error] = json.loads(report.read_text())["errors"]
    assert (error["code"], error["file"]) == ("io", "absent.yaml")


def test_a_change_names_its_template(helm, tmp_path):
    helm.output(*TEMPLATE, *through_postrender("--report", tmp_path / "report.json"))
    [change] = json.loads((tmp_path / "report.json").read_text())["changes"]
    assert change["template"] == "shop/templates/web.yaml"


def test_under_helm_4_an_error_shows_on_the_terminal(helm4):
    ours, theirs = pty.openpty()
    name = os.ttyname(theirs)
    subprocess.run(
        [helm4.path, *TEMPLATE, *through_postrender("-c", "absent.yaml")],
        env=environment(**helm4.env),
        capture_output=True,
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(name, os.O_RDWR)),  # makes it the controlling one
    )
    os.set_blocking(ours, False)
    shown = b""
    with contextlib.suppress(OSError):
        shown = os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert shown.startswith(b"error: io: absent.yaml")


def test_helmfile(helm, tmp_path):
    release = {"name": "shop", "namespace": "shop", "chart": str(CHART)}
    release |= {"postRenderer": "postrender", "postRendererArgs": [f"--config={CONFIG}"]}
    write(tmp_path, {"helmfile.yaml": dump({"releases": [release]})})
    variables = helm.env | {"HELMFILE_UPGRADE_NOTICE_DISABLED": 1, "HELMFILE_CACHE_HOME": tmp_path}
    command = (find("helmfile"), "--helm-binary", helm.path, "template", "--skip-deps")
    assert_all_three_rewrites(load(output(*command, cwd=tmp_path, env=variables)))
