import json

import pytest

from programs import servers
from programs.finding import find
from support import EXAMPLES, POSTRENDER, output, write

JOB, CONFIG = EXAMPLES / "nomad/job.hcl", EXAMPLES / "nomad/postrender.yaml"


@pytest.fixture(scope="module")
def nomad(tmp_path_factory):
    with servers.nomad_server(tmp_path_factory.mktemp("nomad")) as variables:
        yield lambda *arguments, stdin="": output(
            find("nomad"), *arguments, stdin=stdin, env=variables
        )


def registered(nomad, text):
    """The job's group as the server stores it, and its tasks by name."""
    nomad("job", "run", "-detach", "-json", "-", stdin=text)
    [group] = json.loads(nomad("operator", "api", "-X", "GET", "/v1/job/shop"))["TaskGroups"]
    return group, {task["Name"]: task for task in group["Tasks"]}


def size(task):
    return task["Resources"]["CPU"], task["Resources"]["MemoryMB"]


def test_only_the_proxies_sizes_change(nomad):
    job = nomad("job", "run", "-output", JOB)
    _, before = registered(nomad, job)
    group, after = registered(nomad, output(POSTRENDER, "nomad", "-c", CONFIG, stdin=job))

    assert size(before["connect-proxy-shop-api"]) == (250, 128)
    assert size(after["connect-proxy-shop-api"]) == (50, 64)
    assert size(after["connect-proxy-shop-search"]) == (200, 64)
    for name, task in before.items():
        assert task | {"Resources": None} == after[name] | {"Resources": None}
    [path] = group["Services"][0]["Connect"]["SidecarService"]["Proxy"]["Expose"]["Paths"]
    assert path["Path"] == "/health"


def test_a_gateway(nomad, tmp_path):
    job = json.loads(nomad("job", "run", "-output", JOB))["Job"]
    gateway = {"Terminating": {"Services": [{"Name": "billing"}]}}
    job["TaskGroups"][0]["Services"] = [{"Name": "out", "Connect": {"Gateway": gateway}}]
    (tmp_path / "config.yaml").write_text("nomad: {gateway: {memory: 96}}")
    sized = output(POSTRENDER, "nomad", "-c", tmp_path / "config.yaml", stdin=json.dumps(job))
    assert size(registered(nomad, sized)[1]["connect-terminating-out"]) == (250, 96)


def test_a_job_that_was_read_back_from_the_server(nomad):
    registered(nomad, nomad("job", "run", "-output", JOB))
    sized = output(POSTRENDER, "nomad", "-c", CONFIG, stdin=nomad("job", "inspect", "shop"))
    assert size(registered(nomad, sized)[1]["connect-proxy-shop-api"]) == (50, 64)


@pytest.mark.parametrize(
    "written",
    [
        None,
        "${JOB}-x-${TASKGROUP}-${TASK}",
        "${BASE}",
        "${NOMAD_JOB_NAME}-${NOMAD_GROUP_NAME}-${NOMAD_JOB_ID}",
        "${NOMAD_META_team}-${NOMAD_META_COST_CENTRE}",
    ],
)
def test_an_override_matches_the_name_that_the_server_gives(nomad, written, tmp_path):
    job = json.loads(nomad("job", "run", "-output", JOB))["Job"]
    [group] = job["TaskGroups"]
    job["Name"], job["Meta"] = "store", {"team": "all", "cost-centre": "sales"}
    group["Meta"] = {"team": "web"}
    group["Services"] = [{"Name": written, "PortLabel": "80", "Connect": {"SidecarService": {}}}]
    resolved = registered(nomad, json.dumps(job))[0]["Services"][0]["Name"]
    for name in (resolved, written or resolved):
        override = {"match": {"service": name}, "nomad": {"sidecar": {"cpu": 77}}}
        config = write(tmp_path, {"config": {"overrides": [override]}}) / "config"
        sized = output(POSTRENDER, "nomad", "-c", config, stdin=json.dumps(job))
        assert size(registered(nomad, sized)[1][f"connect-proxy-{resolved}"]) == (77, 128)
