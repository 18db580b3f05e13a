"""An app's author can make `postrender argocd` read nothing outside the repository."""

import json

import pytest

from support import cli, dump, k8s, refusal, write

SETTINGS = dump(k8s("v1", "ConfigMap"))
CHART = {"apiVersion": "v2", "name": "app", "version": "1.0.0"}


@pytest.fixture
def app(tmp_path):
    write(tmp_path, {"outside/private.yaml": SETTINGS, "repository/apps/shop/own.yaml": SETTINGS})
    return tmp_path / "repository/apps/shop"


def generate(app, *parameters):
    variables = {"ARGOCD_APP_PARAMETERS": json.dumps(parameters or None)}
    return cli("argocd", cwd=app, env=variables | {"ARGOCD_APP_SOURCE_PATH": "apps/shop"})


def test_a_link_within_the_repository_is_followed(app):
    write(app.parents[1], {"common.yaml": SETTINGS})
    (app / "linked.yaml").symlink_to("../../common.yaml")
    assert generate(app).stdout.count("ConfigMap") == 2


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("linked.yaml", "../../../outside/private.yaml"),
        ("postrender.yaml", "../../../outside/private.yaml"),
        ("templates", "../../../outside"),
    ],
)
def test_a_link_that_leads_out(app, link, target):
    (app / link).symlink_to(target)
    assert "outside the repository" in refusal(generate(app))


@pytest.mark.parametrize(
    "name",
    ["../../../outside/private.yaml", "/../outside/private.yaml", "/exit/private.yaml", "a://b"],
)
def test_a_named_file_that_leads_out(app, name):
    write(app, {"Chart.yaml": CHART})
    (app.parents[1] / "exit").symlink_to("../outside")
    for parameter in (
        {"name": "config-file", "string": name},
        {"name": "value-files", "array": [name]},
    ):
        assert "outside the repository" in refusal(generate(app, parameter))


def test_helm_parameters_without_a_chart_are_not_silently_ignored(app):
    assert "bad-parameter" in refusal(generate(app, {"name": "set", "map": {"a": "b"}}))


def test_a_folder_of_comments_is_an_empty_app(app):
    write(app, {"own.yaml": "# apiVersion: v1\n# kind: ConfigMap\n"})
    assert "empty-app" in refusal(generate(app))
