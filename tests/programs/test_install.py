"""Each way to install it, away from this checkout."""

import sys
from pathlib import Path

import pytest

import postrender

from programs.finding import Helm, find, through_postrender
from support import EXAMPLES, assert_all_three_rewrites, load, output

CONFIG = EXAMPLES / "postrender.yaml"


def assert_it_filters(helm):
    command = ("template", "shop", EXAMPLES / "chart", "--namespace", "shop")
    assert_all_three_rewrites(load(helm.output(*command, *through_postrender("-c", CONFIG))))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_with_pip(source, checkout, tmp_path):
    pip = (sys.executable, "-m", "pip")
    requirement = f"git+{checkout.as_uri()}"
    if source == "wheel":
        output(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout)
        [requirement] = tmp_path.glob("*.whl")
    output(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    output(*pip, "--python", tmp_path / "venv", "install", "--no-compile", requirement)

    installed = tmp_path / "venv/bin/postrender"
    starter = tmp_path / "starter.yaml"
    starter.write_text(output(installed, "init", cwd=tmp_path))
    options = ("-c", starter, "-c", CONFIG, "-f", EXAMPLES / "rendered.yaml")
    assert_all_three_rewrites(load(output(installed, *options, cwd=tmp_path)))
    assert "Summary" in output(installed, "explain", *options, cwd=tmp_path)


def test_as_a_helm_4_plugin_from_a_tarball(checkout, tmp_path):
    helm = Helm(find("helm", "v4."), tmp_path / "with spaces")
    output(find("make"), "plugin", cwd=checkout)
    location = checkout / f"dist/postrender-{postrender.__version__}.tgz"
    helm.output("plugin", "install", "--verify=false", location)
    assert_it_filters(helm)


def test_from_git_and_an_update_that_fails_leaves_the_plugin_working(checkout, tmp_path):
    helm = Helm(find("helm", "v4."), tmp_path)
    helm.output("plugin", "install", "--verify=false", checkout.as_uri())
    assert_it_filters(helm)
    online = helm.env
    helm.env = online | {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": tmp_path}
    assert "hook" in helm.call("plugin", "update", "postrender").stderr
    assert_it_filters(helm)

    helm.env = online
    helm.output("plugin", "update", "postrender")
    assert_it_filters(helm)
    assert len(list(tmp_path.rglob("pyvenv.cfg"))) == 1
    helm.output("plugin", "uninstall", "postrender")
    assert not list((tmp_path / "DATA/plugins").iterdir())


def test_the_plugin_looks_past_a_python3_that_is_too_old(checkout, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("sh", "seq", "mkdir", "mktemp", "chmod", "rm", "ln"):
        (folder / name).symlink_to(find(name))
    pretence = "import sys; sys.version_info = (3, 10, 12); exec(sys.argv[2])"
    (folder / "python3").write_text(f"#!/bin/sh\nexec '{sys.executable}' -c '{pretence}' \"$@\"\n")
    (folder / "python3").chmod(0o755)
    helm = Helm(find("helm", "v4."), tmp_path)
    helm.env["PATH"] = folder
    install = ("plugin", "install", checkout)
    assert "needs Python 3.11 or later" in helm.call(*install).stderr

    helm.output("plugin", "uninstall", "postrender")
    (folder / f"python3.{sys.version_info.minor}").symlink_to(Path(sys.executable).resolve())
    helm.output(*install)
    assert_it_filters(helm)
