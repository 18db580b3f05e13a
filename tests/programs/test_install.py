"""Each way to install it, away from this checkout."""

import sys

import pytest

import postrender

from programs.finding import Helm, find, through_postrender
from support import EXAMPLES, assert_all_three_rewrites, load, output

CONFIG = EXAMPLES / "postrender.yaml"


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


@pytest.mark.parametrize("source", ["git", "tarball"])
def test_as_a_helm_4_plugin(source, checkout, tmp_path):
    helm, location = Helm(find("helm", "v4."), tmp_path / "with spaces"), checkout.as_uri()
    if source == "tarball":
        output(find("make"), "plugin", cwd=checkout)
        location = checkout / f"dist/postrender-{postrender.__version__}.tgz"
    helm.output("plugin", "install", "--verify=false", location)
    command = ("template", "shop", EXAMPLES / "chart", "--namespace", "shop")
    assert_all_three_rewrites(load(helm.output(*command, *through_postrender("-c", CONFIG))))
