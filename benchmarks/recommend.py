"""`recommend` against a real Prometheus with a week of usage, at ten times the workloads."""

import random
import sys
from pathlib import Path

from measuring import POSTRENDER, Contender, alternate, medians, print_headings, print_row

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its series and its server

from programs.metrics import Metrics, Pod, prometheus, queries_answered
from support import dump, namespace, workload

COUNTS, DAYS, ROUNDS = (30, 300), 7, 3


def fleet(count):
    """Two replicas each and one rollout, in namespaces of ten. Most sidecars are nearly idle."""
    chance, metrics, objects = random.Random(count), Metrics(), []
    for number in range(count):
        space, name = f"team-{number // 10}", f"app-{number}"
        cpu, memory = 10 * chance.paretovariate(1), 40 * chance.paretovariate(3)
        rollout = chance.randrange(1, 24 * DAYS)
        pods = [
            Pod(f"{name}-{start}-{replica}", min(cpu, 1500), memory, (start, end), app=False)
            for start, end in ((24 * DAYS, rollout), (rollout, 0))
            for replica in range(2)
        ]
        metrics.workload("Deployment", f"{space}/{name}", *pods)
        if number % 10 == 0:
            objects.append(namespace(space, {"istio-injection": "enabled"}))
        objects.append(workload(name=name, namespace=space, replicas=2))
    return metrics, dump(*objects)


def run(folder, options):
    print_headings(f"`recommend`, {DAYS} days", "Queries", "Time", "The client's memory")
    results = []
    for count in COUNTS:
        metrics, manifests = fleet(count)
        (folder / str(count)).mkdir()
        with prometheus(metrics.store(folder / str(count))) as url:
            command = [POSTRENDER, "recommend", "--prometheus", url, "--days", str(DAYS)]
            seconds, peak = medians(*alternate([Contender(command, manifests)], ROUNDS))
            queries = queries_answered(url) // ROUNDS
        print_row(f"{count} workloads", str(queries), f"{seconds:.2f} s", f"{peak:.0f} MiB")
        results.append((queries, seconds, peak))
    print_row("Grows by", *(f"{large / small:.1f}" for small, large in zip(*results, strict=True)))
