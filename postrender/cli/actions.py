"""The work of each command. Each imports only what it needs, to keep the filter's start quick."""

import os

from postrender.api import Job
from postrender.cli.options import Options
from postrender.cli.running import Answer, pretty_json, report_json
from postrender.config import Layer, load
from postrender.engine.run import Result, Run
from postrender.files import read_layer, read_source
from postrender.hosts import helm
from postrender.messages import Error
from postrender.yamltext import Source


def _layers(options: Options) -> list[Layer]:
    layers = [read_layer(path) for path in options.configs]
    if options.transformer:
        layers.append(read_layer(options.transformer, "the Kustomize transformer"))
    return layers


def _sources(options: Options) -> list[Source]:
    return [read_source(path) for path in options.files or ("-",)]


def _job(options: Options) -> Job:
    layers = _layers(options)
    return Job(_sources(options), layers, options.namespace, options.kube_version)


def _manifests(job: Job, options: Options) -> Answer:
    run, result = job.filter(detailed=options.verbose)
    notes = tuple(run.journal.notes)
    return Answer(helm.reply(result.text), result.changes, result.findings, notes, is_manifest=True)


def _report(
    output: str, run: Run, result: Result, *, shows_findings: bool, fails: bool = False
) -> Answer:
    notes = tuple(run.journal.notes)
    return Answer(output, result.changes, result.findings, notes, shows_findings, fails=fails)


def filter_stream(options: Options) -> Answer:
    return _manifests(_job(options), options)


def argocd(options: Options) -> Answer:
    from postrender.hosts.argocd import render_app

    layers = _layers(options)
    app = render_app()
    namespace = app.namespace or options.namespace
    version = app.kube_version or options.kube_version
    return _manifests(Job(app.sources, layers + app.layers, namespace, version), options)


def nomad(options: Options) -> Answer:
    from postrender.hosts.nomad import rewrite

    if len(options.files) > 1:
        raise Error("bad-job", "Nomad takes one job at a time", "Give one --file")
    config = load(_layers(options), options.namespace, None)
    result = rewrite(_sources(options)[0], config)
    return Answer(result.text, result.changes, result.findings, is_manifest=True)


def diff(options: Options) -> Answer:
    from postrender.reports.diff import unified_diff

    run = _job(options).run(detailed=True)
    result = run.result()
    return _report(unified_diff(run, colour=_colour()), run, result, shows_findings=False)


def check(options: Options, output_format: str, fail_on: str) -> Answer:
    from postrender.reports.audit import audit
    from postrender.reports.check import listing

    run = _job(options).run(detailed=True)
    audit(run)
    result = run.result()
    if output_format == "json":
        output = report_json(Answer("", result.changes, result.findings))
    else:
        output = listing(result, strict=options.strict)
    fails = bool(result.findings or (fail_on == "change" and result.changes))
    return _report(output, run, result, shows_findings=True, fails=fails)


def explain(options: Options, output_format: str) -> Answer:
    from postrender.reports import explain_json, explain_markdown
    from postrender.reports.audit import audit
    from postrender.reports.explain import explanation

    job = _job(options)
    run = job.run(detailed=True)
    audit(run)
    result = run.result()
    explained = explanation(job.unfiltered(), run, result.findings)
    if output_format == "json":
        output = pretty_json(explain_json.data(explained))
    elif output_format == "markdown":
        output = explain_markdown.text(explained)
    else:
        from postrender.reports import explain_text

        output = explain_text.text(explained, colour=_colour())
    # Every format holds the findings. Unless a person is reading it, stderr has them too.
    return _report(output, run, result, shows_findings=os.isatty(1))


def _colour() -> bool:
    return os.isatty(1) and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
