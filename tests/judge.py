"""Judges the filter's answer to a case from outside, with none of postrender's own code.

For each NAME.yaml in cases/ or in a folder of it, the expected.yaml beside it says:
    at, patch     the change at that path (document number first); null removes, a number indexes
    rewrites      how many input lines may be missing from the output (default 0)
    warns         whether stderr must, or must not, have a warning (left out: either)
    refuses       exit 2, empty stdout, and a line number on stderr
    config, args  laid over the file's base config; extra arguments
With no patch the output must be the input, byte for byte. A second run must change nothing.
"""

import collections
import json
import re
from pathlib import Path

import yaml

FOLDER = Path(__file__).parent / "cases"
VOLUME_LIST = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
NOT_A_STRING = re.compile(
    r"(?i)y|n|yes|no|on|off|true|false|[-+]?(0x[\da-f]+|[\d_]*\.?[\d_]+(e[-+]?\d+)?)"
)


def read(data):
    """Documents as plain data. Scalars stay text, with a '!' if Kubernetes reads another type."""
    events, anchors = yaml.parse(data, yaml.CBaseLoader), {}

    def until(end):
        while not isinstance(event := next(events), end):
            yield build(event)

    def build(event):
        if isinstance(event, yaml.AliasEvent):
            return json.loads(json.dumps(anchors[event.anchor]))
        if isinstance(event, yaml.SequenceStartEvent):
            value = list(until(yaml.SequenceEndEvent))
        elif isinstance(event, yaml.MappingStartEvent):
            flat = list(until(yaml.MappingEndEvent))
            value = dict(zip(flat[::2], flat[1::2], strict=True))
            value = {**value.pop("<<", {}), **value}
        elif event.style:
            value = event.value
        elif event.value in ("", "~", "null"):
            value = None
        else:
            value = "!" * bool(NOT_A_STRING.fullmatch(event.value)) + event.value
        anchors[event.anchor] = value
        return value

    documents = [
        build(next(events)) for event in events if isinstance(event, yaml.DocumentStartEvent)
    ]
    return [document for document in documents if document is not None]


def patched(value, patch, keep_null=False):
    if not isinstance(patch, dict):
        return patch
    if isinstance(value, list):
        grown = value + [None] * (max(patch) + 1 - len(value))
        return [patched(item, patch[i]) if i in patch else item for i, item in enumerate(grown)]
    result = dict(value or {})
    for key, change in patch.items():
        if change is None and not keep_null:
            result.pop(key, None)
        else:
            result[key] = patched(result.get(key), change, keep_null)
    return result


def index_of(folder):
    """A folder's expectations. Each case gets its file, and the folder's base config."""
    index = yaml.safe_load((folder / "expected.yaml").read_text("utf-8"))
    for name, case in index["cases"].items():
        case |= {"file": folder / f"{name}.yaml", "base": index["config"]}
    return index


INDEX = index_of(FOLDER)


def config_of(case):
    return patched(case["base"], case.get("config", {}), keep_null=True)


def leaves(value, path=()):
    if isinstance(value, (dict, list)) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    elif path[-1:] == (VOLUME_LIST,):  # order is free, and so is naming the one in memory
        yield path, sorted(name for name in value.split(",") if name != "istio-envoy")
    elif isinstance(value, str) and {"requests", "limits"} & set(path[-2:-1]):
        yield path, value.lstrip("!")  # a quantity may be a number
    else:
        yield path, value


def fault(case, source, run):
    """What is wrong with the filter's answer, or None."""
    done = run(source)
    said = done.stderr.decode(errors="replace")
    if case.get("refuses"):
        refused = done.returncode == 2 and not done.stdout and re.search(r"(line |:)\d+", said)
        return (
            None if refused and "Traceback" not in said else "no clean refusal with a line number"
        )
    if done.returncode:
        return f"exit {done.returncode}: {said.strip()[-200:]}"

    patch = case.get("patch")
    for step in reversed(case.get("at", "0.spec.template").split(".")):
        patch = patch and {int(step) if step.isdigit() else step: patch}
    want = dict(leaves(patched(read(source), patch) if patch else read(source)))
    try:
        got = dict(leaves(read(done.stdout)))
    except (yaml.YAMLError, KeyError) as error:
        return f"output is not YAML: {error}"
    for path in [*want, *got]:
        if want.get(path, "absent") != got.get(path, "absent"):
            return f"{path}: want {want.get(path, 'absent')}, got {got.get(path, 'absent')}"

    if not patch and done.stdout != source:
        return "bytes changed, though nothing had to"
    lost = collections.Counter(source.splitlines()) - collections.Counter(done.stdout.splitlines())
    if lost.total() > case.get("rewrites", 0):
        return f"{lost.total()} lines rewritten, such as {next(iter(lost))!r}"
    if set(re.findall(rb"# [^\r\n]*", source)) - set(re.findall(rb"# [^\r\n]*", done.stdout)):
        return "a comment was lost"
    if b"\r\n" in source and re.search(rb"(?<!\r)\n", done.stdout):
        return "mixed line ends"
    if "warns" in case and case["warns"] != ("warning:" in said):
        return "no warning" if case["warns"] else f"needless warning: {said.strip()[:200]}"
    return None if run(done.stdout).stdout == done.stdout else "a second run changes it again"
