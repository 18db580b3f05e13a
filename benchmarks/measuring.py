"""Timing whole processes through pipes, as the hosts run them."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import inputs

POSTRENDER = Path(sys.executable).with_name("postrender")
PEER = Path(__file__).with_name("peer.yq")
# A child's peak memory starts at its parent's, so a small launcher stands between.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
os.write(int(sys.argv[1]), f"{time.perf_counter() - start} {usage.ru_maxrss}".encode())
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Contender(NamedTuple):
    command: list
    stdin: str = ""
    variables: dict = {}
    exit_codes: tuple = (0,)


def measure(contender):
    """Seconds, and the peak MiB of its largest process."""
    with tempfile.TemporaryFile() as figures:
        done = subprocess.run(
            [sys.executable, "-S", "-c", LAUNCHER, str(figures.fileno()), *contender.command],
            input=contender.stdin.encode(),
            capture_output=True,
            pass_fds=[figures.fileno()],
            env=os.environ | contender.variables,
        )
        if done.returncode not in contender.exit_codes:
            sys.exit(f"{contender.command[0]} failed: {done.stderr.decode()[-500:]}")
        figures.seek(0)
        seconds, peak = map(float, figures.read().split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def alternate(contenders, times, seconds=0):
    """Runs each in turn, so many times and for so long at least. Gives each one's measurements."""
    rounds, deadline = [], time.monotonic() + seconds
    while len(rounds) < times or time.monotonic() < deadline:
        rounds.append([measure(contender) for contender in contenders])
    return list(zip(*rounds, strict=True))


def medians(measurements):
    return [statistics.median(column) for column in zip(*measurements, strict=True)]


def ratio(first, second):
    """The median, over the rounds, of the first one's time divided by the second one's."""
    return statistics.median(a[0] / b[0] for a, b in zip(first, second, strict=True))


def saved(folder, text):
    """The path of a new file with this text."""
    with tempfile.NamedTemporaryFile(suffix=".yaml", dir=folder, delete=False) as file:
        file.write(text.encode())
    return file.name


def ours(folder, text, *arguments, config=inputs.CONFIG):
    return Contender([POSTRENDER, *arguments, "--config", saved(folder, config)], text)


def peer(text):
    """The same rewrites in yq."""
    yq = shutil.which("yq")
    if not yq or b"mikefarah" not in subprocess.run([yq, "--version"], capture_output=True).stdout:
        sys.exit("This needs mikefarah's yq 4 on PATH; `make tools` installs it.")
    namespaces = {"demo", *re.findall(r"(?m)^  namespace: \"?([\w-]+)", text)}
    variables = {"INJECT_NAMESPACES": ",".join(namespaces), "DEFAULT_NAMESPACE": "demo"}
    command = [yq, "eval-all", "-c", "--yaml-fix-merge-anchor-to-spec", "--from-file", PEER, "-"]
    return Contender(command, text, variables)


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_headings(*headings):
    print()
    print_row(*headings)
    print("|---|" + "--:|" * (len(headings) - 1))
