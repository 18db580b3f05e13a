"""Sizes Consul Connect proxies in a Nomad job's JSON.

Source: hashicorp/nomad 2.0 (api/resources.go, nomad/job_endpoint_hook_connect.go), checked against
a 1.3.14 server.
"""

from collections.abc import Iterator

import msgspec
from msgspec.structs import asdict

from postrender.config import Config
from postrender.config.model import NomadSizes
from postrender.engine import Result
from postrender.messages import Change, Error, Finding, Location
from postrender.yamltext import Document, Number, Place, Source

# Any SidecarTask gets an ordinary task's defaults laid over the proxy's own.
_TASK_SIZES = {"CPU": 100, "MemoryMB": 300}
_PROXY_SIZES = {"CPU": 250, "MemoryMB": 128}
_PROXY_BEHAVIOUR = {
    "ShutdownDelay": Number("5000000000"),
    "LogConfig": {"MaxFiles": Number("2"), "MaxFileSizeMB": Number("2")},
}


def rewrite(source: Source, config: Config) -> Result:
    text = source.text.removeprefix("\ufeff")
    document = Document(text, source.file)
    job = _job(document)
    name = _field(job, "Name").text or _field(job, "ID").text or ""
    namespace = _field(job, "Namespace").text or config.namespace or "default"
    changes: list[Change] = []
    findings: list[Finding] = []
    for group in _field(job, "TaskGroups").items:
        for service in _field(group, "Services").items:
            proxy = _Proxy(name, group, service)
            if not proxy.role:
                continue
            facts = {"name": name, "namespace": namespace} | proxy.facts
            settings = config.settings({field: [value] for field, value in facts.items()})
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
    job = _field(root, "Job") if _field(root, "Job").mapping else root
    if not _field(job, "TaskGroups").items:
        raise Error("bad-job", "the JSON has no TaskGroups", remedy, Location(file=document.file))
    return job


def _field(place: Place, name: str) -> Place:
    """Nomad matches keys without regard to case, and the last one wins."""
    spellings = [key for key in place.mapping if key.lower() == name.lower()]
    return place / (spellings[-1] if spellings else name)


class _Proxy:
    def __init__(self, job: str, group: Place, service: Place) -> None:
        self.group = group
        self.facts = {
            "taskGroup": _field(group, "Name").text or "",
            "service": _field(service, "Name").text or "",
        }
        connect = _field(service, "Connect")
        self.task = _field(connect, "SidecarTask")
        self.resources = _field(self.task, "Resources")
        self.title = f"job {job}, group {self.facts['taskGroup']}, service {self.facts['service']}"
        roles = {"sidecar": "SidecarService", "gateway": "Gateway"}
        present = (role for role, key in roles.items() if _field(connect, key).value is not None)
        self.role = None if _field(connect, "Native").value is True else next(present, None)

    def _at(self, place: Place) -> Location:
        return Location(object=self.title, file=place.document.file, line=place.line)

    def _warning(self, code: str, message: str, remedy: str) -> Finding:
        return Finding(code=code, message=message, remedy=remedy, **asdict(self._at(self.task)))

    def fill(self, configured: NomadSizes) -> Iterator[Change | Finding]:
        owners = self._owners()
        wanted = {
            "CPU": configured.cpu,
            "MemoryMB": configured.memory,
            "MemoryMaxMB": configured.memory_max,
        }
        # Zero is Nomad's "not set".
        gaps = {key: size for key, size in wanted.items() if size and not owners.get(key)}
        is_new = self.task.value is None
        if gaps and (listed := self._listed_task()):
            if self.role == "gateway":
                message = "the job lists the gateway's task, so Nomad would ignore the sizes"
                yield self._warning("nomad-gateway-task", message, "Filter the job's source")
                gaps = {}
            elif is_new and _sizes(_field(listed, "Resources")) not in (_PROXY_SIZES, {}):
                gaps = {}  # the owner sized the task itself

        stock = _PROXY_SIZES if is_new else _TASK_SIZES
        stock = stock | {key: _PROXY_SIZES[key] for key in _PROXY_SIZES if owners.get(key) == 0}
        sizes = stock | gaps | {key: size for key, size in owners.items() if size}
        if 0 < sizes.get("MemoryMaxMB", 0) < sizes["MemoryMB"]:
            crossing = f"memory {sizes['MemoryMB']} is above the maximum {sizes['MemoryMaxMB']}"
            if gaps.pop("MemoryMaxMB", None):
                outcome = "the default maximum is left out"
            elif "MemoryMB" in gaps and sizes["MemoryMaxMB"] >= 10:
                gaps["MemoryMB"], outcome = sizes["MemoryMaxMB"], "the default drops to it"
            else:
                raise self._refusal(crossing, _field(self.resources, "MemoryMaxMB"))
            yield self._warning("default-gave-way", f"{crossing}, so {outcome}", "Give both sizes")
        if gaps:
            yield self._write(_PROXY_SIZES | gaps if is_new else gaps, is_new)

    def _owners(self) -> dict[str, int]:
        for place in (self.task, self.resources):
            if not isinstance(place.value, (dict, type(None))):
                raise self._refusal(f"{place.key} is not an object", place)
        owners = {}
        for key, least in (("CPU", 1), ("MemoryMB", 10), ("MemoryMaxMB", -1), ("Cores", 0)):
            place = _field(self.resources, key)
            size = _integer(place)
            if place.value is not None and (size is None or (size and size < least)):
                raise self._refusal(f"{key} must be a whole number of at least {least}", place)
            if size and key == "Cores":
                raise self._refusal("a proxy always has a CPU size, which excludes Cores", place)
            if size is not None:
                owners[key] = size
        return owners

    def _refusal(self, reason: str, place: Place) -> Error:
        remedy = "Correct the sidecar_task block"
        return Error("bad-job", f"Nomad would refuse it: {reason}", remedy, self._at(place))

    def _listed_task(self) -> Place | None:
        """The proxy's task, in a job that was read back from the server."""
        for task in _field(self.group, "Tasks").items:
            kind, _, service = (_field(task, "Kind").text or "").partition(":")
            if kind.startswith("connect-") and service == self.facts["service"]:
                return task
        return None

    def _write(self, sizes: dict[str, int], is_new: bool) -> Change:
        places: dict[Place, object] = {
            _field(self.resources, key): Number(str(size)) for key, size in sizes.items()
        }
        if is_new:
            places |= {self.task / key: value for key, value in _PROXY_BEHAVIOUR.items()}
        for place, value in places.items():
            place.set(value)
        listed = ", ".join(f"{key} {size}" for key, size in sizes.items())
        reason = f"sized the {self.role} proxy ({listed}) from the config"
        return Change(
            rule="sidecars",
            reason=reason,
            paths=tuple(map(str, places)),
            **asdict(self._at(self.task)),
        )


def _integer(place: Place) -> int | None:
    return value.integer if isinstance(value := place.value, Number) else None


def _sizes(resources: Place) -> dict[str, int]:
    return {key: size for key in _PROXY_SIZES if (size := _integer(_field(resources, key)))}
