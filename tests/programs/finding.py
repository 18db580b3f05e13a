"""Finding the real programs, and calling them so that they leave the user's own set-up alone."""

import functools
import shutil

from support import ROOT, call, lacking, output


@functools.cache
def find(name, version=""):
    """What `make tools` installed, else what is on PATH."""
    for path in filter(None, (*sorted(ROOT.glob(f".tools/*/bin/{name}")), shutil.which(name))):
        if not version or call(path, "version", "--short").stdout.startswith(version):
            return path
    return lacking(f"{name} {version}".strip(" .") + " (`make tools` installs it)")


def commit_all(folder):
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    isolated = {"GIT_CONFIG_GLOBAL": "/dev/null"}
    for step in (("init", "-b", "main"), ("add", "."), (*author, "commit", "-m", "Add all")):
        output(find("git"), *step, cwd=folder, env=isolated)
    return folder


class Helm:
    """Each has its own home: a Helm 4 plugin would break Helm 3's in a shared one."""

    def __init__(self, path, home):
        self.path = path
        self.env = {f"HELM_{part}_HOME": home / part for part in ("CACHE", "CONFIG", "DATA")}
        self.env["KUBECONFIG"] = home / "no-cluster"
        self.env["PIP_COMPILE"] = "false"  # the plugin installs sooner without bytecode

    def call(self, *arguments):
        return call(self.path, *arguments, env=self.env)

    def output(self, *arguments):
        return output(self.path, *arguments, env=self.env)


def through_postrender(*arguments):
    return ["--post-renderer", "postrender", *(f"--post-renderer-args={a}" for a in arguments)]
