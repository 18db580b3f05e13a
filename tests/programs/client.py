"""The API server over one kept connection, for tests that ask it thousands of times."""

import contextlib
import json
import ssl
import time

import httpx


class Client:
    def __init__(self, http):
        self.http = http

    def create(self, manifest):
        answer = self.http.post(_collection(manifest), json=manifest)
        assert answer.is_success, answer.text
        return answer.json()

    def patch(self, manifest, change, subresource=""):
        answer = self.http.patch(
            f"{_collection(manifest)}/{manifest['metadata']['name']}{subresource}",
            content=json.dumps(change),
            headers={"Content-Type": "application/merge-patch+json"},
        )
        assert answer.is_success, answer.text

    def load(self, *manifests):
        """Create them, and do what a controller or a kubelet would: none runs here."""
        for manifest in manifests:
            self.create(manifest)
            status = manifest.get("status")
            if manifest["kind"] == "ResourceQuota" and not status:
                hard = manifest["spec"]["hard"]
                status = {"hard": hard, "used": dict.fromkeys(hard, "0")}
            if status:
                self.patch(manifest, {"status": status}, "/status")

    def try_out(self, manifest):
        """The object as it would be stored, or the refusal. Unknown fields are dropped."""
        options = {"dryRun": "All", "fieldValidation": "Ignore"}
        return self.http.post(_collection(manifest), json=manifest, params=options).json()

    def refusal(self, manifest):
        answer = self.try_out(manifest)
        return answer["message"] if answer["kind"] == "Status" else None


def _collection(manifest):
    version, namespace = manifest["apiVersion"], manifest["metadata"].get("namespace")
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    scope = f"/namespaces/{namespace}" if namespace else ""
    kind = manifest["kind"].lower()
    return f"{root}{scope}/{kind}{'es' if kind.endswith('s') else 's'}"


@contextlib.contextmanager
def connected(cluster):
    kubeconfig = json.loads(cluster.kubeconfig.read_text())
    endpoint, user = kubeconfig["clusters"][0]["cluster"], kubeconfig["users"][0]["user"]
    with httpx.Client(
        base_url=endpoint["server"],
        verify=ssl.create_default_context(cafile=endpoint["certificate-authority"]),
        headers={"Authorization": f"Bearer {user['token']}"},
        timeout=120,
        trust_env=False,
    ) as http:
        yield Client(http)


def eventually(holds):
    """Admission works from caches, which follow a write a moment later."""
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "the API server never caught up"
        time.sleep(0.02)
