"""The real programs, and the servers made of them. All listen on loopback only."""

import shutil

import pytest

from programs import servers
from programs.finding import Helm, commit_all, find
from support import ROOT


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """This working tree as a git repository elsewhere, so that installing writes nothing here."""
    folder = tmp_path_factory.mktemp("source") / "postrender"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    shutil.copy(ROOT / ".gitignore", folder)
    return commit_all(folder)


@pytest.fixture(scope="session")
def helm3(tmp_path_factory):
    return Helm(find("helm", "v3."), tmp_path_factory.mktemp("helm3"))


@pytest.fixture(scope="session")
def helm4(tmp_path_factory, checkout):
    """With the plugin installed from a directory."""
    helm = Helm(find("helm", "v4."), tmp_path_factory.mktemp("helm4"))
    helm.output("plugin", "install", checkout)
    return helm


@pytest.fixture(scope="session", params=["helm3", "helm4"])
def helm(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with servers.api_server(tmp_path_factory.mktemp("cluster")) as running:
        yield running
