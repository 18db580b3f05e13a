"""The shipped Dockerfile, built by buildah. No registry is at hand, so its bases are stand-ins."""

import json
import os
import re
import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from programs.finding import find
from support import EXAMPLES, ROOT, assert_all_three_rewrites, call, lacking, load, output, write

DOCKERFILE = ROOT / "deploy/argocd/Dockerfile"
FOR_WHEELS = ("libpthread.so.0", "libdl.so.2", "librt.so.1", "libgcc_s.so.1")  # manylinux has them
LIMITS = ("--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024")


def copy_with_libraries(files, root):
    libraries = re.findall(r"(/\S+) \(0x", call("ldd", *files).stdout)
    for path in map(Path, {*map(str, files), *libraries}):
        target = root / os.path.normpath(path).lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)


def python_base(root):
    """This Python with a real pip, and wheels in place of an index. Its apt-get does nothing."""
    python, library = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    unused = shutil.ignore_patterns("site-packages", "test", "__pycache__", "*.a", "idlelib")
    shutil.copytree(library, root / library.relative_to("/"), ignore=unused)
    modules = library.glob("lib-dynload/*.so")
    copy_with_libraries([python, "/bin/sh", "/bin/rm", *modules], root)
    [libc] = root.rglob("libc.so.6")
    copy_with_libraries([Path("/", libc.relative_to(root)).with_name(n) for n in FOR_WHEELS], root)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = ["pip", *project["project"]["dependencies"], *project["build-system"]["requires"]]
    output(sys.executable, "-m", "pip", "download", "--dest", root / "wheels", *needed)
    [pip] = root.glob("wheels/pip-*.whl")
    scripts = {
        "bin/pip": f'#!/bin/sh\nexec {python} /wheels/{pip.name}/pip "$@"\n',
        "bin/apt-get": "#!/bin/sh\n",
    }
    for name in scripts:
        (write(root, scripts) / name).chmod(0o755)
    (root / "tmp").mkdir(exist_ok=True)
    (root / "tmp").chmod(0o1777)
    return {
        "PATH": f"/usr/local/bin:{python.parent}:/bin",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": "/wheels",
        "PIP_COMPILE": "false",
        "PIP_BREAK_SYSTEM_PACKAGES": "1",
    }


def argocd_base(root):
    (root / "usr/local/bin").mkdir(parents=True)
    for program in (find("helm", "v3."), find("kustomize")):
        shutil.copy(program, root / "usr/local/bin")
    return {}


@pytest.fixture
def buildah(tmp_path):
    if os.geteuid():
        pytest.skip("buildah needs root, or subordinate ids, to run as another user")
    netavark = ROOT / ".tools/debian/usr/lib/podman/netavark"
    if not netavark.exists():
        lacking("netavark (`make tools` installs it)")
    files = {
        "containers.conf": f'[engine]\nhelper_binaries_dir = ["{netavark.parent}"]\n',
        "policy.json": {"default": [{"type": "insecureAcceptAnything"}]},
    }
    variables = {"CONTAINERS_CONF": write(tmp_path, files) / "containers.conf"}
    store = ("--storage-driver=vfs", f"--root={tmp_path}/store", f"--runroot={tmp_path}/run")
    yield lambda *words: output(find("buildah"), *store, *words, env=variables).strip()
    shutil.rmtree(tmp_path)  # it is large


def test_the_image_builds_and_renders_as_its_own_user(buildah, checkout, tmp_path):
    policy = f"--signature-policy={tmp_path}/policy.json"
    isolation = ("--isolation=chroot", "--network=host")
    [python_image] = re.findall(r"^FROM (python:\S+)", DOCKERFILE.read_text(), re.MULTILINE)
    for image, fill in {python_image: python_base, "argocd": argocd_base}.items():
        base = buildah("from", policy, "scratch")
        variables = fill(Path(buildah("mount", base)))
        buildah("config", *(f"--env={name}={value}" for name, value in variables.items()), base)
        buildah("commit", policy, "--rm", base, f"localhost/{image}")

    buildah(
        *("build", policy, *isolation, *LIMITS, "--pull=never", "--tag=sidecar"),
        *("--build-arg=ARGOCD_IMAGE=localhost/argocd", "--file", DOCKERFILE, checkout),
    )

    assert (
        json.loads(buildah("inspect", "--type=image", "sidecar"))["OCIv1"]["config"]["User"]
        == "999"
    )
    sidecar = buildah("from", policy, *LIMITS, "--pull=never", "localhost/sidecar")
    buildah("copy", sidecar, EXAMPLES, "/repository")
    for app in ("chart", "kustomize/base"):
        variables = {
            "ARGOCD_APP_NAME": "shop",
            "ARGOCD_APP_NAMESPACE": "shop",
            "ARGOCD_APP_SOURCE_PATH": app,
            "POSTRENDER_CONFIG": "/repository/postrender.yaml",
        }
        rendered = buildah(
            *("run", *isolation, f"--workingdir=/repository/{app}"),
            *(f"--env={name}={value}" for name, value in variables.items()),
            *(sidecar, "postrender", "argocd"),
        )
        assert_all_three_rewrites(load(rendered))
