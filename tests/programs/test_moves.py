"""A block is moved exactly where kube-apiserver accepts it in a container."""

from support import Filtered, container, k8s

NAMES = [
    *"nvidia.com/gpu nvidia.com/mig-1g.5gb a/B_c kubernetes.io/battery a.b-c.d/e".split(),
    *"nvidia.com/gpu/a100 Nvidia.com/gpu a_b.com/gpu /gpu a.com/ a.com/-b a..com/b gpu".split(),
    *"requests.a.com/b storage CPU hugepages- hugepages-large hugepages-0 hugepages-2MB".split(),
    *("a.com/" + "b" * 63, "a.com/" + "b" * 64, "a" * 244 + "/b", "a" * 245 + "/b"),
]
LIMITS = [
    *({name: "2"} for name in NAMES),
    *({"hugepages-2Mi": size} for size in ("0", "2Mi", "3Mi", "4M", "1Gi")),
    *({"hugepages-1Gi": size} for size in ("512Mi", "2048Mi")),
]


def pod(number, **fields):
    return k8s("v1", "Pod", f"p{number}", "default", spec={"containers": [container(**fields)]})


def test_names_and_huge_pages(cluster):
    blocks = [limits | {"cpu": "1"} for limits in LIMITS]
    stored, _ = cluster.try_out(pod(n, resources={"limits": b}) for n, b in enumerate(blocks))
    names = {found["metadata"]["name"] for found in stored.values()}
    accepted = [block for number, block in enumerate(blocks) if f"p{number}" in names]
    assert 0 < len(accepted) < len(blocks)
    assert [block for block in blocks if not Filtered(pod(0, limits=block)).unchanged] == accepted
