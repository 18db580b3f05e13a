"""The shipped plugin file, under Argo CD's own repo-server and cmp-server."""

import functools
import http.server
import json
import shutil

import pytest

from postrender.hosts.argocd.parameters import Parameters

from programs import servers
from programs.finding import commit_all, find
from support import (
    EXAMPLES,
    ROOT,
    assert_all_three_rewrites,
    container,
    dump,
    k8s,
    load,
    output,
    workload,
    write,
)

PROBE = """\
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .Release.Name }}-{{ .Chart.Name }}
    data:
      namespace: {{ .Release.Namespace }}
      version: {{ .Capabilities.KubeVersion.Version }}
      widgets: {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" | quote }}
      values: {{ toJson .Values | quote }}
    """
HOOK = k8s("v1", "ConfigMap", "check", metadata={"annotations": {"helm.sh/hook": "test"}})
CRD = k8s("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", None)


def chart(name, **fields):
    metadata = {"apiVersion": "v2", "name": name, "version": "1.0.0"} | fields
    return {f"{name}/Chart.yaml": metadata, f"{name}/templates/probe.yaml": PROBE}


def needing(name, repository):
    return [{"name": name, "version": "1.0.0", "repository": repository}]


@pytest.fixture(scope="module")
def chart_repository(tmp_path_factory, helm3):
    folder = write(tmp_path_factory.mktemp("charts"), chart("published"))
    helm3.output("package", folder / "published", "--destination", folder)
    helm3.output("repo", "index", folder)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with servers.http_server(handler) as address:
        yield f"http://{address}"


@pytest.fixture(scope="module")
def repository(tmp_path_factory, chart_repository):
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(EXAMPLES, folder / "examples")
    files = {
        **chart("probe"),
        "probe/values.yaml": {"a": "chart", "b": "chart"},
        "probe/prod, eu.yaml": {"a": "comma"},
        "probe/prod.yaml": {"a": "file", "b": "file"},
        "probe/crds/widgets.yaml": CRD,
        "probe/templates/check.yaml": HOOK,
        "common.yaml": {"c": "root"},
        **chart("library"),
        **chart("local", dependencies=needing("library", "file://../library")),
        **chart("remote", dependencies=needing("published", chart_repository)),
        "broken/Chart.yaml": chart("broken")["broken/Chart.yaml"],
        "broken/templates/bad.yaml": '{{ fail "no such flavour" }}',
        "empty/Chart.yaml": chart("empty")["empty/Chart.yaml"],
        "plain/settings.json": k8s("v1", "ConfigMap", "from-json"),
        "plain/both.yml": dump(k8s("v1", "ConfigMap", "one"), k8s("v1", "Secret", "two")),
        "plain/below/more.yaml": dump(k8s("v1", "ConfigMap", "three")),
        "plain/notes.txt": "kind: apiVersion",
        "layered/app.yaml": dump(workload(namespace=None)),
        "layered/postrender.yaml": "sidecars: {istio-proxy: {resources: {requests: {cpu: 75m}}}}",
    }
    return commit_all(write(folder, files)).as_uri()


@pytest.fixture(scope="module")
def ask():
    with servers.argo_cd() as running:
        yield running


@pytest.fixture(scope="module")
def generate(ask, repository):
    def run(path, version="v1.33.4+k3s1", **source):
        request = {
            "repo": {"repo": repository},
            "revision": "main",
            "noCache": True,
            "appName": "team_shop",
            "namespace": "shop",
            "kubeVersion": version,
            "apiVersions": ["v1", "example.com/v1/Widget"],
            "source": {"repoURL": repository, "path": path, "targetRevision": "main"} | source,
        }
        return ask("GenerateManifest", request)

    return run


def plugin(**parameters):
    def typed(value):
        form = {str: "string", list: "array", dict: "map"}[type(value)]
        return {form: value if form == "string" else {form: value}}

    given = [{"name": name.replace("_", "-")} | typed(value) for name, value in parameters.items()]
    return {"name": "postrender", "parameters": given}


def objects(done):
    assert done.returncode == 0, done.stderr
    found = map(json.loads, json.loads(done.stdout).get("manifests", []))
    return sorted(found, key=lambda o: (o["kind"], o["metadata"]["name"]))


def assignment(name, value, **flags):
    return {"name": name, "value": value} | flags


AS_NATIVE = {
    "a chart": ("probe", {}, {}),
    "values": (
        "probe",
        {
            "release_name": "other",
            "value_files": ["prod.yaml", "/common.yaml"],
            "values": "b: inline\nd: $(touch x) `y`",
            "set": {"n": "1", "text": "a,b=c", "list": "{x,y}", "flag": "--debug"},
            "set_string": {"s": "1"},
        },
        {
            "helm": {
                "releaseName": "other",
                "valueFiles": ["prod.yaml", "/common.yaml"],
                "values": "b: inline\nd: $(touch x) `y`",
                "parameters": [
                    *map(assignment, ("n", "text"), ("1", "a,b=c")),
                    *map(assignment, ("list", "flag"), ("{x,y}", "--debug")),
                    assignment("s", "1", forceString=True),
                ],
            }
        },
    ),
    "skipping": (
        "probe",
        {"skip_crds": "true", "skip_tests": "true"},
        {"helm": {"skipCrds": True, "skipTests": True}},
    ),
    "a local dependency": ("local", {}, {}),
    "a published dependency": ("remote", {}, {}),
    "plain manifests": ("plain", {}, {}),
    "subfolders": ("plain", {"recurse": "true"}, {"directory": {"recurse": True}}),
}


@pytest.mark.parametrize("name", AS_NATIVE)
def test_with_nothing_to_rewrite_it_renders_as_argo_does(generate, name):
    path, parameters, native = AS_NATIVE[name]
    expected = objects(generate(path, **native))
    assert expected
    assert objects(generate(path, plugin=plugin(**parameters))) == expected


def test_the_example_application(generate):
    source = load((ROOT / "deploy/argocd/application.yaml").read_text())[0]["spec"]["source"]
    given = {p["name"]: p.get("string") or p["map"] for p in source["plugin"]["parameters"]}
    rendered = objects(generate(source["path"], plugin=plugin(**given)))
    assert_all_three_rewrites(rendered)
    assert rendered[1]["spec"]["replicas"] == 5


def test_a_kustomization_gets_the_namespace_and_the_platform_config(generate):
    assert_all_three_rewrites(objects(generate("examples/kustomize/base", plugin=plugin())))


def test_the_kube_version_comes_from_argo(generate):
    rendered = objects(generate("examples/kustomize/base", "v1.34.3", plugin=plugin()))
    assert "resources" in rendered[1]["spec"]["template"]["spec"]


def test_the_apps_config_lies_over_the_platforms(generate):
    [deployment] = objects(generate("layered", plugin=plugin()))
    annotations = deployment["spec"]["template"]["metadata"]["annotations"]
    assert annotations["sidecar.istio.io/proxyCPU"] == "75m"
    assert annotations["sidecar.istio.io/proxyMemory"] == "64Mi"


def test_a_comma_in_a_file_name_names_no_second_file(generate):
    rendered = objects(generate("probe", plugin=plugin(value_files=["prod, eu.yaml"])))
    assert json.loads(rendered[1]["data"]["values"])["a"] == "comma"


def test_an_app_that_names_no_plugin_is_not_captured(generate):
    assert "sidecar.istio.io" not in json.dumps(objects(generate("examples/chart")))


@pytest.mark.parametrize(
    ("path", "parameters", "message"),
    [
        ("broken", {}, "no such flavour"),
        ("empty", {}, "empty-app"),
        ("probe", {"value_files": ["../../outside.yaml"]}, "outside the repository"),
        ("probe", {"release_name": "--debug"}, "not a valid release name"),
        ("probe", {"flags": "--debug"}, "bad-parameter"),
    ],
)
def test_a_failure_reaches_argo(generate, path, parameters, message):
    done = generate(path, plugin=plugin(**parameters))
    assert done.returncode != 0
    assert message in done.stderr


def test_an_empty_app_can_be_allowed(generate):
    assert objects(generate("empty", plugin=plugin(allow_empty="true"))) == []


def test_every_parameter_is_announced(ask, repository):
    source = {"repoURL": repository, "path": "probe", "targetRevision": "main", "plugin": plugin()}
    done = ask("GetAppDetails", {"repo": {"repo": repository}, "source": source, "noCache": True})
    announced = json.loads(done.stdout)["plugin"]["parameters"]
    forms = {tuple: "array", dict: "map"}
    assert {parameter["name"]: parameter.get("collectionType") for parameter in announced} == {
        name: forms.get(type(getattr(Parameters(), name.replace("-", "_"))))
        for name in Parameters.__struct_encode_fields__
    }


def test_the_sidecar_patch_gives_a_valid_deployment(cluster, tmp_path):
    shutil.copytree(ROOT / "deploy/argocd", tmp_path / "postrender")
    stock = workload(
        name="argocd-repo-server",
        namespace="default",
        containers=[container("argocd-repo-server")],
        volumes=[{"name": name, "emptyDir": {}} for name in ("var-files", "plugins")],
    )
    stock["spec"]["selector"] = {"matchLabels": {"app": "app"}}
    kustomization = {"namespace": "default", "resources": ["argo.yaml"]}
    kustomization["components"] = ["postrender"]
    write(tmp_path, {"argo.yaml": stock, "kustomization.yaml": kustomization})
    stored, complaints = cluster.try_out(load(output(find("kustomize"), "build", tmp_path)))
    assert not complaints
    pod = stored["argocd-repo-server"]["spec"]["template"]["spec"]
    [mounted] = (volume["configMap"]["name"] for volume in pod["volumes"] if "configMap" in volume)
    assert stored[mounted]["data"].keys() == {"plugin.yaml", "postrender.yaml"}
    assert len(pod["containers"]) == 2
