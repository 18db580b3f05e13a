import shutil

import pytest

from programs.finding import find
from support import EXAMPLES, POSTRENDER, assert_all_three_rewrites, call, load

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

    def run(program, *arguments, settings=""):
        with (tmp_path / arguments[-1] / "postrender.yaml").open("a") as transformer:
            transformer.write(settings)
        variables = {"KUSTOMIZE_PLUGIN_HOME": tmp_path / "plugins"}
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
