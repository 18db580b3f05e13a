"""Helm, Kustomize and plain folders, as Argo CD 3.4 renders them (util/helm/cmd.go).

There is no shell, and each of the author's values is joined to its flag, so it can't be a flag.
"""

import os
import re
import subprocess
from collections.abc import Container, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from postrender.files import decode, read_source
from postrender.hosts.argocd.parameters import Parameters
from postrender.hosts.argocd.repository import Repository
from postrender.messages import Error, Location
from postrender.yamltext import Place, Source, documents_in

_MISSING_DEPENDENCY = re.compile(r"found in (Chart|requirements)\.yaml, but missing in charts")


def kustomize() -> Source:
    return decode(_output(["kustomize", "build", "."]), None)


def helm(
    parameters: Parameters, repository: Repository, namespace: str | None, kube_version: str | None
) -> Source:
    with TemporaryDirectory(prefix="postrender-") as home:
        # Apps share the sidecar, but must not share Helm's repositories and cache.
        homes = {f"HELM_{part}_HOME": f"{home}/{part}" for part in ("CACHE", "CONFIG", "DATA")}
        value_files = [repository.resolve(name) for name in parameters.value_files]
        if parameters.values:
            inline = Path(home, "inline-values.yaml")
            inline.write_bytes(parameters.values.encode())
            value_files.append(str(inline))
        options = [
            ("name-template", _release_name(parameters)),
            ("namespace", namespace),
            ("kube-version", kube_version),
            *(("set", _assignment(*pair)) for pair in parameters.set.items()),
            *(("set-string", _assignment(*pair)) for pair in parameters.set_string.items()),
            # Helm splits this flag as CSV, so a bare comma would name a second, unchecked file.
            *(("values", '"{}"'.format(path.replace('"', '""'))) for path in value_files),
            ("api-versions", os.environ.get("KUBE_API_VERSIONS")),
            ("include-crds", None if parameters.skip_crds else "true"),
            ("skip-tests", "true" if parameters.skip_tests else None),
        ]
        flags = (f"--{flag}={value}" for flag, value in options if value)
        command = ["helm", "template", ".", *flags]
        try:
            return decode(_output(command, homes), None)
        except Error as failure:
            if not _MISSING_DEPENDENCY.search(failure.message):
                raise
        _build_dependencies(repository, homes)
        return decode(_output(command, homes), None)


def _release_name(parameters: Parameters) -> str:
    # An app outside Argo's own namespace is called <namespace>_<name>.
    name = parameters.release_name or os.environ.get("ARGOCD_APP_NAME", "").rpartition("_")[2]
    # Checked here, because Helm would first run it as a template.
    if name and not re.fullmatch(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", name):
        remedy = "Use lower-case letters, digits, dots and dashes"
        raise Error("bad-parameter", f"`{name}` is not a valid release name", remedy)
    return name


def _assignment(key: str, value: str) -> str:
    """A comma would start another assignment, except in a {list}."""
    is_list = value.startswith("{") and value.endswith("}")
    return key + "=" + (value if is_list else re.sub(r"(?<!\\),", r"\\,", value))


def _build_dependencies(repository: Repository, homes: dict[str, str]) -> None:
    for index, url in enumerate(dict.fromkeys(_dependency_repositories())):
        if url.startswith("file://"):
            repository.check_links(repository.confine(Path(url.removeprefix("file://")), url))
        elif url.startswith(("http://", "https://")):
            _output(["helm", "repo", "add", "--", f"dependency-{index}", url], homes)
    _output(["helm", "dependency", "build"], homes)


def _dependency_repositories() -> Iterator[str]:
    names = ("Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock")
    for name in filter(os.path.exists, names):
        for document in documents_in(read_source(name)):
            for dependency in Place(document, ("dependencies",)).items:
                yield (dependency / "repository").text or ""


def directory(*, recurse: bool, leaving_out: Container[str | None]) -> list[Source]:
    sources = []
    for path in sorted(Path().rglob("*") if recurse else Path().iterdir()):
        if path.suffix == ".jsonnet":
            at = Location(file=str(path))
            raise Error("render-failed", "this plugin can't render Jsonnet", "Render it in CI", at)
        if path.suffix in (".yaml", ".yml", ".json") and path.is_file():
            source = read_source(f"./{path}", str(path))
            is_manifest = "apiVersion" in source.text and "kind" in source.text
            wanted = "+argocd:skip-file-rendering" not in source.text
            if is_manifest and wanted and os.path.realpath(path) not in leaving_out:
                sources.append(source)
    return sources


def _output(command: list[str], variables: dict[str, str] | None = None) -> bytes:
    program = command[0]
    try:
        environment = os.environ | (variables or {})
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=environment
        )
    except (OSError, ValueError) as error:
        remedy = f"Check the parameters, and that the sidecar's image has {program}"
        raise Error("render-failed", f"can't run {program}: {error}", remedy) from None
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").split()).removesuffix(".")
        message = f"`{program} {command[1]}` failed: {complaint}"
        raise Error("render-failed", message, "Fix the app's source or its parameters")
    return done.stdout
