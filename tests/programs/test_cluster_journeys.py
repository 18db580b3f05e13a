"""From `capture` to a deployment, with real Helm and the real API server."""

import itertools
import json
from dataclasses import replace

import pytest

from programs import injector, servers
from programs.capturing import captured
from programs.client import connected, eventually
from programs.finding import through_postrender
from programs.injector import PROXY
from programs.meshes import REVISION, SWITCH, Revision, deployment
from support import (
    INJECT,
    POSTRENDER,
    cli,
    container,
    dump,
    istio,
    k8s,
    load,
    namespace,
    output,
    sizes,
    workload,
    write,
)

SMALL = Revision(resources=sizes("10m", "40Mi", "200m", "256Mi"))
WEBHOOKS = "mutatingwebhookconfigurations"


class World:
    def __init__(self, cluster, client, webhook, folder):
        self.cluster, self.client, self.webhook, self.folder = cluster, client, webhook, folder
        self.numbers = itertools.count()
        self.mesh = None
        client.load(namespace("istio-system"), namespace("probe"))

    def install(self, *revisions, edit=lambda entry: None):
        """Replace the mesh. Admission takes webhooks in order, so a last one tells for all."""
        if revisions == self.mesh:
            return
        kinds = f"{WEBHOOKS},configmaps,deployments,services"
        self.cluster.call("delete", kinds, "--all", "--namespace=istio-system", "--wait=false")
        self.mesh, last = revisions, Revision(f"last-{next(self.numbers)}")
        objects = [found for revision in revisions for found in self.webhook.serve(revision)]
        for entry in (entry for found in objects for entry in found.get("webhooks", ())):
            edit(entry)
        self.client.load(*objects, *self.webhook.serve(last))
        probe = pod_of(deployment("probe", "probe", labels={REVISION: last.name}))
        eventually(lambda: PROXY in str(self.client.try_out(probe).get("spec")))

    def new_namespace(self, labels):
        name = f"team-{next(self.numbers)}"
        self.client.load(namespace(name, labels))
        return name

    def options(self, proxy_sizes=None, **settings):
        """A fresh capture, and a config that says nothing of the cluster."""
        config = {"sidecars": {PROXY: {"resources": proxy_sizes}}} if proxy_sizes else {}
        write(self.folder, {"config.yaml": config | settings})
        cluster_file = captured(self.cluster, self.folder / "cluster.yaml")
        return "--cluster", cluster_file, "--config", self.folder / "config.yaml"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    with (
        servers.api_server(folder) as cluster,
        connected(cluster) as client,
        injector.running(folder) as webhook,
    ):
        yield World(cluster, client, webhook, folder)


def pod_of(manifest):
    template, home = manifest["spec"]["template"], manifest["metadata"]["namespace"]
    return k8s("v1", "Pod", "app", home, template["metadata"], spec=template["spec"])


class Release:
    """A chart with a Deployment and Jobs, in an injected namespace of its own."""

    def __init__(self, helm, world, folder):
        world.install(SMALL)
        self.helm, self.world, self.folder = helm, world, folder
        self.namespace = world.new_namespace({SWITCH: "enabled"})
        chart = {"apiVersion": "v2", "name": "shop", "version": "1.0.0"}
        write(folder, {"Chart.yaml": chart})
        self.add(deployment("web", self.namespace))

    def add(self, manifest):
        write(self.folder, {f"templates/{manifest['metadata']['name']}.yaml": dump(manifest)})

    def add_job(self, name, **pod):
        self.add(workload("Job", name, self.namespace, restartPolicy="Never", **pod))

    def upgrade(self, *options):
        place = ("--namespace", self.namespace, "--kubeconfig", self.world.cluster.kubeconfig)
        filtered = through_postrender(*options) if options else ()
        return self.helm.call("upgrade", "--install", "shop", self.folder, *place, *filtered)

    def upgrades(self, *options):
        done = self.upgrade(*options)
        assert done.returncode == 0, done.stderr

    def template(self, name):
        return self.world.cluster.json("get", name, "-n", self.namespace)["spec"]["template"]

    def proxy_sizes(self, name):
        annotations = self.template(name)["metadata"].get("annotations", {})
        return {key: size for key, size in annotations.items() if key.startswith("sidecar.istio")}


@pytest.fixture
def release(helm, world, tmp_path):
    return Release(helm, world, tmp_path)


def test_adopting_it_and_changing_the_config_with_a_job_that_exists(world, release):
    release.add_job("migrate", resources=sizes("250m"))
    release.upgrades()
    installed = release.template("job/migrate")

    options = world.options(sizes("50m", "64Mi"))
    unaware = release.upgrade(*options[2:], "-c", everywhere(world))
    assert "field is immutable" in unaware.stderr
    release.upgrades(*options, "--strict")
    assert release.proxy_sizes("deployment/web") == istio("50m", "64Mi", "200m", "256Mi")

    changed = world.options(sizes("80m", "96Mi", "1"), resources={"podLevel": "move"})
    release.upgrades(*changed, "--strict")
    assert release.proxy_sizes("deployment/web") == istio("80m", "96Mi", "1", "256Mi")
    assert release.template("job/migrate") == installed


def everywhere(world):
    config = {"sidecars": {PROXY: {"namespaces": ["*"]}}}
    return write(world.folder, {"everywhere.yaml": config}) / "everywhere.yaml"


def test_a_job_that_was_installed_with_changes_keeps_them(world, release):
    release.add_job("migrate", containers=[container(limits={"cpu": "0.5", "memory": "1024Mi"})])
    release.upgrades(*world.options(sizes("0.05", "64Mi")), "--strict")
    installed = release.template("job/migrate")
    assert release.proxy_sizes("job/migrate") == istio("0.05", "64Mi", "200m", "256Mi")
    assert installed["spec"]["containers"][0]["resources"] == sizes(None, None, "500m", "1Gi")

    release.add_job("seed")
    release.upgrades(*world.options(sizes("80m", "96Mi")))
    assert release.template("job/migrate") == installed
    for name in ("deployment/web", "job/seed"):
        assert release.proxy_sizes(name) == istio("80m", "96Mi", "200m", "256Mi")

    release.upgrades(*world.options())  # a config that would write no size at all
    assert release.template("job/migrate") == installed
    assert release.proxy_sizes("deployment/web") == {}


def test_a_job_keeps_a_move_that_the_config_would_no_longer_make(world, release):
    release.add_job("migrate", containers=[container(), container("b")], resources=sizes("1"))
    release.upgrades(*world.options(resources={"podLevel": "move", "severalContainers": "split"}))
    installed = release.template("job/migrate")
    assert [found["resources"] for found in installed["spec"]["containers"]] == [sizes("500m")] * 2
    release.upgrades(*world.options(resources={"podLevel": "keep"}, eviction={"mode": "protect"}))
    assert release.template("job/migrate") == installed


POLICIES = {
    "LimitRange": {"limits": [{"type": "Container", "max": {"memory": "300Mi"}}]},
    "ResourceQuota": {"hard": {"limits.memory": "400Mi"}},
}


@pytest.mark.parametrize("kind", POLICIES)
def test_a_policy_that_is_only_in_the_cluster_guards_a_pod(world, kind):
    world.install(SMALL)
    home = world.new_namespace({SWITCH: "enabled"})
    world.client.load(k8s("v1", kind, "policy", home, spec=POLICIES[kind]))
    app = container(resources=sizes("10m", "64Mi", None, "64Mi"))
    text = dump(deployment("web", home, containers=[app]))

    def refusal_after(*options):
        done = cli(*options, stdin=text)
        assert done.returncode == 0, done.stderr
        return world.client.refusal(pod_of(load(done.stdout)[0])), done

    too_large = world.options(sizes("50m", "64Mi", "1", "512Mi"))
    eventually(lambda: refusal_after(*too_large[2:], "-c", everywhere(world))[0])
    refusal, done = refusal_after(*too_large)
    assert refusal is None
    assert "would-be-refused" in done.stderr

    refusal, done = refusal_after(*world.options(sizes("50m", "64Mi", "1", "300Mi")))
    assert (refusal, done.stderr) == (None, "")
    assert "proxyMemoryLimit: 300Mi" in done.stdout


BLUE = Revision("blue", resources=sizes("20m", "50Mi"), native=True, cni=True, tags=("stable",))
GREEN = Revision("green", resources=sizes("30m", "60Mi", "3"))


def only_for_gold(entry):
    entry["namespaceSelector"]["matchLabels"] = {"plan": "gold"}
    entry["objectSelector"]["matchExpressions"].append({"key": "tier", "operator": "Exists"})


MESHES = {
    "revisions beside the default": {"revisions": (SMALL, BLUE, GREEN)},
    "no default": {"revisions": (BLUE, GREEN)},
    "a default tag": {"revisions": (replace(BLUE, tags=("default", "stable")), GREEN)},
    "on by default": {"revisions": (replace(SMALL, by_default=True), GREEN)},
    "selectors of its own": {"revisions": (SMALL, BLUE), "edit": only_for_gold},
    "a policy": {
        "revisions": (
            replace(SMALL, policy="disabled", always=({"tier": "web"}, {})),
            replace(BLUE, never=({"tier": "web"},)),
        )
    },
}
NAMESPACE_LABELS = [
    {},
    {"plan": "gold"},
    *({SWITCH: value} for value in ("enabled", "disabled")),
    *({REVISION: value} for value in ("default", "stable", "green", "gone")),
    {SWITCH: "enabled", REVISION: "blue", "plan": "gold"},
    {REVISION: "blue", "plan": "gold"},
]
POD_LABELS = [
    inject | revision | tier
    for inject in ({}, *({INJECT: value} for value in ("true", "false", "maybe")))
    for revision in ({}, *({REVISION: value} for value in ("blue", "default", "gone")))
    for tier in ({}, {"tier": "web"})
]


def described(containers):
    return [(found["name"], found["resources"].get("requests", {})) for found in containers]


@pytest.mark.parametrize("name", MESHES)
def test_explain_knows_which_pods_the_server_has_injected(world, name):
    homes = [world.new_namespace(labels) for labels in NAMESPACE_LABELS]
    world.install(*MESHES[name]["revisions"], edit=MESHES[name].get("edit", lambda entry: None))
    cases = enumerate(itertools.product(homes, POD_LABELS))
    manifests = [deployment(f"app-{n}", home, labels=labels) for n, (home, labels) in cases]
    options = ("explain", "--format", "json", *world.options())
    predictions = json.loads(output(POSTRENDER, *options, stdin=dump(*manifests)))["pods"]

    called = 0
    for manifest, predicted in zip(manifests, predictions, strict=True):
        world.webhook.calls.clear()
        spec = world.client.try_out(pod_of(manifest))["spec"]
        stored = spec.get("initContainers", []) + spec["containers"]
        assert described(predicted["containers"]) == described(stored), manifest
        if name != "a policy":  # the only thing that turns a pod away once the webhook is called
            assert (PROXY in str(predicted["containers"])) == bool(world.webhook.calls), manifest
        called += bool(world.webhook.calls)
    assert 20 < called < len(manifests) - 20
