"""Sizes Consul Connect proxies in a Nomad job's JSON.

Source: hashicorp/nomad 2.0 (api/resources.go, nomad/job_endpoint_hook_connect.go), checked against
a 1.3.14 server.
"""

import msgspec

from postrender.config import Config
from postrender.engine import Result
from postrender.hosts.nomad.names import field, job_name
from postrender.hosts.nomad.proxy import Proxy
from postrender.messages import Change, Error, Finding, Location
from postrender.yamltext import Document, Place, Source


def rewrite(source: Source, config: Config) -> Result:
    text = source.text.removeprefix("\ufeff")
    document = Document(text, source.file)
    job = _job(document)
    namespace = field(job, "Namespace").text or config.namespace or "default"
    changes: list[Change] = []
    findings: list[Finding] = []
    for group in field(job, "TaskGroups").items:
        for service in field(group, "Services").items:
            proxy = Proxy(job, group, service)
            if not proxy.role:
                continue
            facts = {"name": [job_name(job)], "namespace": [namespace]} | proxy.facts
            settings = config.settings(facts)
            if settings.skips("sidecars"):
                continue
            for outcome in proxy.fill(getattr(settings.nomad, proxy.role)):
                if isinstance(outcome, Change):
                    changes.append(outcome)
                elif outcome.code not in settings.ignore:
                    findings.append(outcome)
    return Result(document.render(), tuple(changes), tuple(findings))


def _job(document: Document) -> Place:
    remedy = "Pipe in the output of `nomad job run -output FILE`"
    try:
        msgspec.json.decode(document.text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as invalid:
        at = Location(file=document.file)
        raise Error("bad-job", f"the input is not JSON ({invalid})", remedy, at) from None
    root = Place(document)
    job = field(root, "Job") if field(root, "Job").mapping else root
    if not field(job, "TaskGroups").items:
        raise Error("bad-job", "the JSON has no TaskGroups", remedy, Location(file=document.file))
    return job
