import re
import shutil

import pytest

from programs.finding import find
from support import (
    EXAMPLES,
    POSTRENDER,
    ROOT,
    assert_all_three_rewrites,
    call,
    dump,
    k8s,
    load,
    write,
)

FORMS = {
    "function": ("kustomize", "build", "--enable-alpha-plugins", "--enable-exec", "overlay"),
    "legacy": ("kustomize", "build", "--enable-alpha-plugins", "legacy"),
    "kubectl": ("kubectl", "kustomize", "--enable-alpha-plugins", "legacy"),
}


@pytest.fixture
def build(tmp_path):
    """Builds a copy of the example, with text added to the transformer's file."""
    shutil.copytree(EXAMPLES / "kustomize", tmp_path, dirs_exist_ok=True)
    link = tmp_path / "plugins/postrender/v1/postrender/PostRender"
    link.parent.mkdir(parents=True)
    link.symlink_to(POSTRENDER)

    def run(program, *arguments, settings="", **variables):
        with (tmp_path / arguments[-1] / "postrender.yaml").open("a") as transformer:
            transformer.write(settings)
        variables["KUSTOMIZE_PLUGIN_HOME"] = tmp_path / "plugins"
        return call(find(program), *arguments, cwd=tmp_path, env=variables)

    return run


@pytest.mark.parametrize("form", FORMS)
def test_it_rewrites_and_generated_names_still_work(build, form):
    done = build(*FORMS[form])
    assert done.returncode == 0, done.stderr
    config_map, deployment = objects = load(done.stdout)
    assert_all_three_rewrites(objects)
    [reference] = deployment["spec"]["template"]["spec"]["containers"][0]["envFrom"]
    assert reference["configMapRef"]["name"] == config_map["metadata"]["name"] != "web-settings"
    assert "config.kubernetes.io" not in done.stdout


@pytest.mark.parametrize("form", FORMS)
def test_a_bad_setting_fails_the_build(build, form):
    done = build(*FORMS[form], settings="eviction: {mode: never}\n")
    assert (done.returncode, done.stdout) == (1, "")
    assert "bad-config" in done.stderr
    assert "eviction.mode" in done.stderr


def test_a_warning_shows_but_does_not_fail_the_build(build, tmp_path):
    with (tmp_path / "base/web.yaml").open("a") as deployment:
        deployment.write("        limits: {memory: 1GB}\n")
    done = build(*FORMS["function"])
    assert (done.returncode, len(load(done.stdout))) == (0, 2)
    assert "warning: bad-quantity: Deployment shop/web" in done.stderr


def test_the_legacy_form_takes_flags(build, tmp_path):
    done = build(*FORMS["legacy"], settings=f"argsOneLiner: --report {tmp_path}/report.json\n")
    assert done.returncode == 0, done.stderr
    assert "istio-proxy" in (tmp_path / "report.json").read_text()


def test_without_enable_exec_the_function_is_silently_skipped(build):
    """The docs warn of this, and can stop once it fails."""
    done = build("kustomize", "build", "--enable-alpha-plugins", "overlay")
    assert (done.returncode, done.stderr) == (0, "")
    assert "resources" in load(done.stdout)[1]["spec"]["template"]["spec"]


LIMITS = [{"type": "Container", "max": {"cpu": "100m"}}]
RANGE = dump(k8s("v1", "LimitRange", spec={"limits": LIMITS}))


@pytest.mark.parametrize("by_variable", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_a_cluster_file_guards_the_pod(build, form, by_variable, tmp_path):
    folder = write(tmp_path / FORMS[form][-1], {"cluster.yaml": RANGE})
    given = {"settings": "argsOneLiner: --cluster cluster.yaml\n"}
    if by_variable:
        given = {"POSTRENDER_CLUSTER": folder / "cluster.yaml"}
    elif form == "function":
        transformer, given = folder / "postrender.yaml", {}
        flags = "path: postrender, args: [--cluster=cluster.yaml]"
        transformer.write_text(transformer.read_text().replace("path: postrender", flags))
    done = build(*FORMS[form], **given)
    assert done.returncode == 0, done.stderr
    assert "resources" in load(done.stdout)[1]["spec"]["template"]["spec"]


@pytest.mark.parametrize("form", FORMS)
def test_an_autoscaler_finds_a_target_that_was_renamed(build, form, tmp_path):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    vpa = k8s("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", spec={"targetRef": target})
    del vpa["metadata"]["namespace"]
    [references] = re.findall(r"(?s)```yml\n(.*?)```", (ROOT / "docs/kustomize.md").read_text())
    base = {"resources": ["web.yaml", "vpa.json"], "namePrefix": "a-", "configurations": ["names"]}
    write(tmp_path / "base", {"kustomization.yaml": base, "vpa.json": vpa, "names": references})
    with (tmp_path / FORMS[form][-1] / "kustomization.yaml").open("a") as overlay:
        overlay.write("nameSuffix: -b\n")
    done = build(*FORMS[form], settings="autoscalers: {vpa: exclude-sidecars}\n")
    deployment, autoscaler = load(done.stdout)
    assert deployment["metadata"]["name"] == autoscaler["spec"]["targetRef"]["name"] == "a-web-b"
    policies = autoscaler["spec"]["resourcePolicy"]["containerPolicies"]
    assert {"containerName": "istio-proxy", "mode": "Off"} in policies
