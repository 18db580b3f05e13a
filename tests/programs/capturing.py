"""Running `postrender capture` against a test's own API server."""

import json
import os

from programs.finding import find
from support import cli, environment, k8s

RBAC = "rbac.authorization.k8s.io"


def capture(kubeconfig, *options, **variables):
    path = os.pathsep.join([os.path.dirname(find("kubectl")), environment()["PATH"]])
    env = {"PATH": path, "KUBECACHEDIR": kubeconfig.parent / "cache"} | variables
    return cli("capture", "--kubeconfig", kubeconfig, *options, env=env)


def captured(cluster, path):
    """The path, which now holds a capture that nothing is missing from."""
    done = capture(cluster.kubeconfig)
    assert (done.returncode, done.stderr) == (0, "")
    path.write_text(done.stdout)
    return path


def variant(cluster, name, endpoint=None, user=None):
    """The path of a kubeconfig that differs from the server's own in those fields."""
    kubeconfig = json.loads(cluster.kubeconfig.read_text())
    kubeconfig["clusters"][0]["cluster"] |= endpoint or {}
    kubeconfig["users"][0]["user"] |= user or {}
    path = cluster.kubeconfig.with_name(f"{name}.kubeconfig")
    path.write_text(json.dumps(kubeconfig))
    return path


def binding(role):
    """Gives the ClusterRole to a user of the same name."""
    reference = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}
    subjects = [{"apiGroup": RBAC, "kind": "User", "name": role}]
    return k8s(f"{RBAC}/v1", "ClusterRoleBinding", role, None, roleRef=reference, subjects=subjects)
