import contextlib
import json
import os
import pty
import re
import subprocess

import pytest

from programs.finding import find, through_postrender
from support import (
    EXAMPLES,
    ROOT,
    SIZES,
    assert_all_three_rewrites,
    call,
    dump,
    environment,
    k8s,
    load,
    namespace,
    output,
    workload,
    write,
)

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
    """With the manual's own example, on a chart whose objects name no namespace."""
    [example] = re.findall(r"(?s)```yml\n(.*?)```", (ROOT / "docs/helm.md").read_text())
    chart = {
        "chart/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "1.0.0"},
        "chart/templates/app.yaml": dump(workload(name="NAME", namespace=None)).replace(
            "NAME", "{{ .Release.Name }}"
        ),
    }
    write(tmp_path, chart | {"helmfile.yaml": example, "postrender.yaml": CONFIG.read_text()})
    variables = helm.env | {"HELMFILE_UPGRADE_NOTICE_DISABLED": 1, "HELMFILE_CACHE_HOME": tmp_path}
    command = (find("helmfile"), "--helm-binary", helm.path, "template", "--skip-deps")
    objects = load(output(*command, cwd=tmp_path, env=variables))
    sized = {found["metadata"]["name"]: "proxyCPU" in str(found) for found in objects}
    assert sized == {"shop": True, "blog": False}
    for name in sized:
        changes = json.loads((tmp_path / f"report-{name}.json").read_text())["changes"]
        assert bool(changes) is sized[name]


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_cluster_file(helm, by_variable, tmp_path):
    labelled = dump(namespace(labels={"istio-injection": "enabled"}))
    config = {"sidecars": {"istio-proxy": {"resources": SIZES}}}
    write(tmp_path, {"cluster.yaml": labelled, "config": config})
    arguments, variables = ["--config=config"], dict(helm.env)

    def is_sized():
        flags = through_postrender(*arguments)
        return "proxyCPU" in output(helm.path, *TEMPLATE, *flags, cwd=tmp_path, env=variables)

    assert not is_sized()
    if by_variable:
        variables["POSTRENDER_CLUSTER"] = "cluster.yaml"
    else:
        arguments.append("--cluster=cluster.yaml")
    assert is_sized()


def test_what_would_replace_the_release_is_refused(helm, cluster, tmp_path):
    name = tmp_path.name.replace("_", "-").lower()
    release = ("shop", CHART, "-n", name, "--kubeconfig", cluster.kubeconfig)
    other = write(tmp_path, {"x.yaml": dump(k8s("v1", "ConfigMap", namespace=None))}) / "x.yaml"
    report = tmp_path / "report.json"
    helm.output("install", *release, "--create-namespace")

    def stored():
        return cluster.json("get", "deployments,services,configmaps,secrets", "-n", name)["items"]

    before = stored()
    # No rule has anything to change, so that `diff` prints nothing.
    for arguments in ([f"--file={other}"], ["diff", "--only=autoscalers"], ["patches"]):
        flags = through_postrender(*arguments, "--report", report)
        assert helm.call("upgrade", *release, *flags).returncode == 1
        assert [error["code"] for error in json.loads(report.read_text())["errors"]] == [
            "bad-usage"
        ]
        assert stored() == before
        report.unlink()


def test_a_file_can_be_added_to_the_chart(helm, tmp_path):
    other = write(tmp_path, {"x.yaml": dump(k8s("v1", "ConfigMap"))}) / "x.yaml"
    objects = load(helm.output(*TEMPLATE, *through_postrender("--file=-", f"--file={other}")))
    assert {found["kind"] for found in objects} == {"ConfigMap", "Deployment", "Service"}


@pytest.mark.parametrize(
    ("script", "arguments", "is_refused"),
    [
        ('postrender "$@"; exit', ["--file=x.yaml"], True),
        ('postrender "$@"; exit', ["diff"], True),
        ("exec postrender --file=x.yaml", [], True),
        ("cat > all.yaml; exec postrender --file=all.yaml", [], False),
        ("postrender --file=x.yaml; cat", [], False),
        ("tee all.yaml | postrender diff > diff.txt; cat all.yaml", [], False),
    ],
)
def test_a_wrapper_under_helm_3(helm3, script, arguments, is_refused, tmp_path):
    write(tmp_path, {"wrapper": f"#!/bin/sh -e\n{script}", "x.yaml": dump(k8s("v1", "ConfigMap"))})
    (tmp_path / "wrapper").chmod(0o755)
    flags = ["--post-renderer", "./wrapper", *through_postrender(*arguments)[2:]]
    done = call(helm3.path, *TEMPLATE, *flags, cwd=tmp_path, env=helm3.env)
    assert ("bad-usage" in done.stderr, "shop-web" in done.stdout) == (is_refused, not is_refused)


def test_what_only_looks_like_a_post_renderer(helm, tmp_path):
    """A script with Helm's name, a loop over piped names, and a report on piped output."""
    script = """\
        #!/bin/sh -e
        printf 'x.yaml\\nx.yaml\\n' | while read name; do echo "$(postrender -f "$name")"; done
        echo "$("$@" | postrender diff)"
    """
    write(tmp_path, {"helm": script, "x.yaml": dump(k8s("v1", "ConfigMap"))})
    (tmp_path / "helm").chmod(0o755)
    shown = output("./helm", helm.path, *TEMPLATE, cwd=tmp_path, env=helm.env)
    assert (shown.count("kind: ConfigMap"), "+++ Deployment" in shown) == (2, True)
