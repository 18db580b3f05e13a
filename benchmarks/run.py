"""Time whole runs of postrender against the same rewrites in yq, and see how they scale."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs

POSTRENDER = Path(sys.executable).with_name("postrender")
PEER = Path(__file__).with_name("peer.yq")
# A child's peak memory starts at its parent's, so a small launcher stands between.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
os.write(int(sys.argv[1]), f"{time.perf_counter() - start} {usage.ru_maxrss}".encode())
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(command, stream, environment):
    """Seconds and peak MiB of one process."""
    with tempfile.TemporaryFile() as figures, stream.open("rb") as stdin:
        done = subprocess.run(
            [sys.executable, "-S", "-c", LAUNCHER, str(figures.fileno()), *command],
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=[figures.fileno()],
            env=os.environ | environment,
        )
        if done.returncode:
            sys.exit(f"{command[0]} failed: {done.stderr.decode()[-500:]}")
        figures.seek(0)
        seconds, peak = map(float, figures.read().split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def alternate(contenders, times, seconds=0):
    """Runs each in turn, so many times and for so long at least. Gives each one's measurements."""
    rounds, deadline = [], time.monotonic() + seconds
    while len(rounds) < times or time.monotonic() < deadline:
        rounds.append([measure(*contender) for contender in contenders])
    return list(zip(*rounds, strict=True))


def medians(measurements):
    return [statistics.median(column) for column in zip(*measurements, strict=True)]


def ours(folder, name, text, config=inputs.CONFIG):
    stream, settings = folder / f"{name}.yaml", folder / f"{name}.config.yaml"
    stream.write_bytes(text.encode())
    settings.write_text(config)
    return [POSTRENDER, "--config", settings], stream, {}


def compare(streams, folder, yq):
    print("| Input | Size | postrender | yq | Times as fast | postrender MiB | yq MiB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, text in streams.items():
        contender = ours(folder, "input", text)
        namespaces = {"demo", *re.findall(r"(?m)^  namespace: \"?([\w-]+)", text)}
        variables = {"INJECT_NAMESPACES": ",".join(namespaces), "DEFAULT_NAMESPACE": "demo"}
        peer = [yq, "eval-all", "-c", "--yaml-fix-merge-anchor-to-spec", "--from-file", PEER, "-"]
        measure(*contender)  # warms the caches, and writes the bytecode
        mine, theirs = alternate([contender, (peer, contender[1], variables)], 7, seconds=10)
        ratio = statistics.median(b[0] / a[0] for a, b in zip(mine, theirs, strict=True))
        (seconds, peak), (peer_seconds, peer_peak) = medians(mine), medians(theirs)
        print(
            f"| {name} | {len(text) / 1000:,.0f} kB | {seconds:.3f} s | {peer_seconds:.3f} s "
            f"| {ratio:.2f} | {peak:.0f} | {peer_peak:.0f} |",
            flush=True,
        )


def scale(folder, count):
    excluding = inputs.CONFIG + "autoscalers: {vpa: exclude-sidecars}\n"
    shapes = {
        "A stream": lambda n: (inputs.workloads(n), inputs.CONFIG),
        "One ResourceList": lambda n: (inputs.resource_list(n), inputs.CONFIG),
        "An override for each": lambda n: (inputs.workloads(n), inputs.overrides(n)),
        "An autoscaler for each": lambda n: (inputs.autoscaled(n), excluding),
    }
    print(f"\n| Deployments | {count:,} | {10 * count:,} | Time grows | Memory grows |")
    print("|---|--:|--:|--:|--:|")
    for name, shape in shapes.items():
        sizes = [ours(folder, str(n), *shape(n)) for n in (count, 10 * count)]
        small, large = map(medians, alternate(sizes, 3))
        cells = " | ".join(f"{seconds:.2f} s, {peak:.0f} MiB" for seconds, peak in (small, large))
        growth = f"{large[0] / small[0]:.1f} | {large[1] / small[1]:.1f}"
        print(f"| {name} | {cells} | {growth} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", nargs="*", type=Path, help="instead of the generated ones")
    parser.add_argument(
        "--workloads-from", type=Path, help="a folder; repeats its workloads to 1,000"
    )
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    yq = shutil.which("yq")
    if not yq or b"mikefarah" not in subprocess.run([yq, "--version"], capture_output=True).stdout:
        sys.exit("This needs mikefarah's yq 4 on PATH; `make tools` installs it.")

    streams = {path.name: path.read_text("utf-8") for path in options.streams}
    if options.workloads_from:
        texts = (path.read_text("utf-8") for path in sorted(options.workloads_from.glob("*.yaml")))
        streams["1,000 real workloads"] = inputs.repeated_workloads(texts, 1000)
    with tempfile.TemporaryDirectory() as folder:
        compare(streams or inputs.usual(), Path(folder), yq)
        if not streams:
            scale(Path(folder), 500)


if __name__ == "__main__":
    main()
