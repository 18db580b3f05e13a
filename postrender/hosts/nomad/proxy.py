"""The proxy of one service: its sizes, and the gaps that the config fills."""

from collections.abc import Iterator

from msgspec.structs import asdict

from postrender.config.model import NomadSizes
from postrender.hosts.nomad.names import field, job_name, service_name
from postrender.messages import Change, Error, Finding, Location
from postrender.yamltext import Number, Place

# Any SidecarTask gets an ordinary task's defaults laid over the proxy's own.
_TASK_SIZES = {"CPU": 100, "MemoryMB": 300}
_PROXY_SIZES = {"CPU": 250, "MemoryMB": 128}
_PROXY_BEHAVIOUR = {
    "ShutdownDelay": Number("5000000000"),
    "LogConfig": {"MaxFiles": Number("2"), "MaxFileSizeMB": Number("2")},
}


class Proxy:
    def __init__(self, job: Place, group: Place, service: Place) -> None:
        self.group = group
        self.service = service_name(job, group, service)
        group_name, as_written = field(group, "Name").text or "", field(service, "Name").text or ""
        self.facts = {"taskGroup": [group_name], "service": [self.service, as_written]}
        connect = field(service, "Connect")
        self.task = field(connect, "SidecarTask")
        self.resources = field(self.task, "Resources")
        self.title = f"job {job_name(job)}, group {group_name}, service {self.service}"
        roles = {"sidecar": "SidecarService", "gateway": "Gateway"}
        present = (role for role, key in roles.items() if field(connect, key).value is not None)
        self.role = None if field(connect, "Native").value is True else next(present, None)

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
            elif is_new and _sizes(field(listed, "Resources")) not in (_PROXY_SIZES, {}):
                gaps = {}  # the owner sized the task itself

        stock = _PROXY_SIZES if is_new else _TASK_SIZES
        stock = stock | {key: _PROXY_SIZES[key] for key in _PROXY_SIZES if owners.get(key) == 0}
        yield from self._give_way(gaps, stock, owners)
        if gaps:
            yield self._write(_PROXY_SIZES | gaps if is_new else gaps, is_new)

    def _give_way(
        self, gaps: dict[str, int], stock: dict[str, int], owners: dict[str, int]
    ) -> Iterator[Finding]:
        """Bring the gaps into the order that Nomad demands: secrets, memory, maximum."""
        secrets = _integer(field(self.resources, "SecretsMB")) or 0
        if gaps.get("MemoryMB", secrets) < secrets:
            crossing = f"memory {gaps['MemoryMB']} is below the {secrets} for secrets"
            gaps["MemoryMB"] = secrets
            message = f"{crossing}, so the default rises to that"
            yield self._warning("default-gave-way", message, "Give both sizes")
        sizes = stock | gaps | {key: size for key, size in owners.items() if size}
        if 0 < sizes.get("MemoryMaxMB", 0) < sizes["MemoryMB"]:
            crossing = f"memory {sizes['MemoryMB']} is above the maximum {sizes['MemoryMaxMB']}"
            if gaps.pop("MemoryMaxMB", None):
                outcome = "the default maximum is left out"
            elif "MemoryMB" in gaps and sizes["MemoryMaxMB"] >= max(10, secrets):
                gaps["MemoryMB"], outcome = sizes["MemoryMaxMB"], "the default drops to it"
            else:
                raise self._refusal(crossing, field(self.resources, "MemoryMaxMB"))
            yield self._warning("default-gave-way", f"{crossing}, so {outcome}", "Give both sizes")

    def _owners(self) -> dict[str, int]:
        for place in (self.task, self.resources):
            if not isinstance(place.value, (dict, type(None))):
                raise self._refusal(f"{place.key} is not an object", place)
        owners = {}
        for key, least in (("CPU", 1), ("MemoryMB", 10), ("MemoryMaxMB", -1), ("Cores", 0)):
            place = field(self.resources, key)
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
        for task in field(self.group, "Tasks").items:
            kind, _, service = (field(task, "Kind").text or "").partition(":")
            if kind.startswith("connect-") and service == self.service:
                return task
        return None

    def _write(self, sizes: dict[str, int], is_new: bool) -> Change:
        places: dict[Place, object] = {
            field(self.resources, key): Number(str(size)) for key, size in sizes.items()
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
    return {key: size for key in _PROXY_SIZES if (size := _integer(field(resources, key)))}
