"""Running postrender, and small manifests to run it on."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

import postrender
from postrender.config import layer_from_data
from postrender.engine import Inputs, rewrite
from postrender.kube.cluster_file import ClusterFile
from postrender.reports.explain import FORMATS, Explainer, View, explanation
from postrender.yamltext import Source

TESTS = Path(__file__).parent
ROOT = TESTS.parent
EXAMPLES = ROOT / "examples"
POSTRENDER = Path(sys.executable).with_name("postrender")

SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
VOLUME_LIST = SAFE_TO_EVICT + "-local-volumes"
ISTIO_VOLUMES = "istio-data,workload-socket,credential-socket,workload-certs,istio-envoy"
INJECT = "sidecar.istio.io/inject"

SIZES = {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"cpu": "1", "memory": "512Mi"}}
MESH = {"sidecars": {"istio-proxy": {"namespaces": ["*"], "resources": SIZES}}}


def lacking(what):
    """A test that can't run skips, except in CI, where that would hide it."""
    (pytest.fail if os.getenv("CI") == "true" else pytest.skip)(f"{what} is missing")


def environment(**variables):
    """The user's, without what would steer postrender or a host, and with ours first on PATH."""
    steering = ("POSTRENDER_", "HELM_", "ARGOCD_", "KUBE", "KUSTOMIZE_", "NOMAD_", "NO_COLOR")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)
    path = os.pathsep.join([str(POSTRENDER.parent), kept["PATH"]])
    return kept | {"PATH": path} | {name: str(value) for name, value in variables.items()}


def call(*command, stdin="", env=None, **options):
    """Run a program to its end. Its output is text, with the line ends as they were."""
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    options["env"] = environment(**env or {})
    done = subprocess.run(command, input=data, capture_output=True, timeout=240, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def output(*command, **options):
    done = call(*command, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def cli(*arguments, **options):
    return call(POSTRENDER, *arguments, **options)


def refusal(done):
    """The one message of a run that failed closed."""
    assert (done.returncode, done.stdout) == (2, "")
    [message] = done.stderr.splitlines()
    assert message.startswith("error: ")
    return message


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = textwrap.dedent(content) if isinstance(content, str) else json.dumps(content)
        path.write_text(text, "utf-8")
    return folder


def load(text):
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def dump(*objects):
    # Through JSON, so that an object used twice gets no alias.
    return yaml.dump_all(json.loads(json.dumps(objects)), Dumper=yaml.CSafeDumper, sort_keys=False)


def k8s(api_version, kind, name="app", namespace="shop", metadata=None, **fields):
    named = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": named | (metadata or {})} | fields


def namespace(name="shop", labels=None, annotations=None):
    metadata = {"labels": labels or {}, "annotations": annotations or {}}
    return k8s("v1", "Namespace", name, None, metadata)


def container(name="app", **fields):
    return {"name": name, "image": f"registry.example/{name}:1"} | fields


def template(annotations=None, labels=None, **spec):
    metadata = {"labels": {"app": "app"} | (labels or {})}
    metadata |= {"annotations": annotations} if annotations else {}
    return {"metadata": metadata, "spec": {"containers": [container()]} | spec}


def workload(kind="Deployment", name="app", namespace="shop", metadata=None, replicas=None, **pod):
    spec = {"template": template(**pod)} | ({"replicas": replicas} if replicas else {})
    return k8s(
        "batch/v1" if kind == "Job" else "apps/v1", kind, name, namespace, metadata, spec=spec
    )


def knative(**pod):
    return k8s("serving.knative.dev/v1", "Service", spec={"template": template(**pod)})


def sizes(cpu=None, memory=None, cpu_limit=None, memory_limit=None):
    sections = {"requests": (cpu, memory), "limits": (cpu_limit, memory_limit)}
    return {
        section: {r: v for r, v in zip(("cpu", "memory"), values, strict=True) if v}
        for section, values in sections.items()
        if any(values)
    }


def istio(cpu=None, memory=None, cpu_limit=None, memory_limit=None):
    given = {"CPU": cpu, "Memory": memory, "CPULimit": cpu_limit, "MemoryLimit": memory_limit}
    return {f"sidecar.istio.io/proxy{key}": size for key, size in given.items() if size}


class Filtered:
    """Objects after the filter. Making one also checks that a second run changes nothing."""

    def __init__(self, *objects, config=None, **options):
        text = dump(*objects)
        result = postrender.render(text, config, **options)
        assert postrender.render(result.text, config, **options).text == result.text
        self.unchanged = result.text == text
        self.objects = load(result.text)
        self.findings = result.findings
        self.codes = [finding.code for finding in result.findings]

    @property
    def spec(self):
        return self.objects[0]["spec"]["template"]["spec"]

    @property
    def annotations(self):
        return self.objects[0]["spec"]["template"]["metadata"].get("annotations", {})


def explain(*objects, config=None, version=None, cluster=()):
    """As `explain --format json`, but without a process. `cluster` is a cluster file's objects."""
    cluster_file = ClusterFile([Source(dump(*cluster), "cluster")] if cluster else [])
    layers, explainer = [layer_from_data(config or {}, "config")], Explainer()
    inputs = Inputs([Source(dump(*objects))], layers, cluster_file, None, version, checks=True)
    result = rewrite(inputs, explainer)
    return json.loads(FORMATS["json"](explanation([explainer], result), View()))


def assert_all_three_rewrites(objects):
    """Of the example chart, or the example kustomization, under the example's config."""
    [web] = (o for o in objects if o["kind"] == "Deployment" and "web" in o["metadata"]["name"])
    pod = web["spec"]["template"]
    assert "resources" not in pod["spec"]
    assert (
        pod["spec"]["containers"][0]["resources"]["requests"] == sizes("250m", "256Mi")["requests"]
    )
    assert pod["metadata"]["annotations"].items() >= istio("50m", "64Mi", None, "512Mi").items()
    assert pod["metadata"]["annotations"][VOLUME_LIST].startswith(ISTIO_VOLUMES)
