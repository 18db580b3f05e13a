"""Running Helm and Kustomize. There is no shell, and no value of an app's can become a flag."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from postrender.messages import Error


def output(command: Sequence[str], folder: Path, variables: Mapping[str, str] = {}) -> bytes:
    program = command[0]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise Error("render-failed", f"{program} is not on PATH", f"Install {program}") from None
    except (OSError, ValueError) as error:
        raise Error("render-failed", f"can't run {program}: {error}") from None
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").split()).removesuffix(".")
        raise Error("render-failed", f"`{program} {command[1]}` failed: {complaint}")
    return done.stdout


def helm_homes(scratch: Path) -> dict[str, str]:
    """Apps must not share Helm's repositories, cache and plugins, nor touch the user's."""
    return {f"HELM_{part}_HOME": str(scratch / part) for part in ("CACHE", "CONFIG", "DATA")}
