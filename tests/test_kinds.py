"""Every row of the table of kinds, on an object built from its path."""

import pytest

from postrender.kube.kinds import KINDS

from support import MESH, Filtered, container, k8s, sizes

ROWS = {
    f"{kind.kind}.{kind.group}:{template.path}": (kind, template)
    for kind in KINDS.values()
    for template in kind.templates
}


def nested(path, value):
    for step in reversed(path.split(".") if path else []):
        value = {step.removesuffix("[]"): [value] if step.endswith("[]") else value}
    return value


def found_at(path, value):
    for step in path.split(".") if path else []:
        value = value[step[:-2]][0] if step.endswith("[]") else value[step]
    return value


@pytest.mark.parametrize("name", ROWS)
def test_its_pod_is_repaired_and_sized(name):
    kind, template = ROWS[name]
    main = container(template.container or "app")
    spec = {"containers": [main], "resources": sizes("1", "1Gi", "1", "1Gi")}
    body = nested(template.path, spec if template.inline else {"spec": spec})
    body["spec"] |= {"type": "app"} if kind.kind == "Beat" else {}
    api_version = f"{kind.group}/v1".lstrip("/")
    [result] = Filtered(k8s(api_version, kind.kind, **body), config=MESH).objects

    pod = found_at(template.path, result)
    metadata = pod if template.inline else pod["metadata"]
    metadata = found_at(template.metadata, result) if template.metadata else metadata
    assert metadata["annotations"]["sidecar.istio.io/proxyCPU"] == "50m"
    moved = {} if kind.group == "monitoring.coreos.com" else {"resources": spec["resources"]}
    assert (pod if template.inline else pod["spec"])["containers"] == [main | moved]
