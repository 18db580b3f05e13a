"""How time and memory grow at ten times the size."""

import inputs
from inputs import small_workloads as few
from measuring import alternate, medians, ours, print_headings, print_row

EXCLUDING = inputs.CONFIG + "autoscalers: {vpa: exclude-sidecars}\n"
# The smaller size, and for any size the stream, the config and the arguments.
SHAPES = {
    "Deployments": (200, lambda n: (inputs.workloads(n), inputs.CONFIG)),
    "The same in one ResourceList": (200, lambda n: (inputs.resource_list(n), inputs.CONFIG)),
    "An override for each": (200, lambda n: (inputs.workloads(n), inputs.overrides(n))),
    "An autoscaler for each": (200, lambda n: (inputs.autoscaled(n), EXCLUDING)),
    "An override for each, its glob starting with `*`": (
        200,
        lambda n: (few(n), inputs.overrides(n, "*-{}")),
    ),
    "As many `namespaces` entries": (200, lambda n: (few(n), inputs.listed_namespaces(n))),
    "As many LimitRanges in their namespace": (
        20,
        lambda n: (few(n) + inputs.limit_ranges(n), inputs.CONFIG),
    ),
    "`explain`, with a PDB for each": (
        200,
        lambda n: (
            few(n) + inputs.disruption_budgets(n),
            inputs.CONFIG,
            "explain",
            "--format=json",
        ),
    ),
    "`diff`, containers in one pod": (400, lambda n: (few(1, containers=n), inputs.CONFIG, "diff")),
}


def run(folder, options):
    print_headings("Shape", "Count", "At that count", "At ten times", "Time grows", "Memory grows")
    for name, (count, shape) in SHAPES.items():
        sizes = []
        for text, config, *arguments in map(shape, (count, 10 * count)):
            sizes.append(ours(folder, text, *arguments, config=config))
        small, large = map(medians, alternate(sizes, 3))
        cells = (f"{seconds:.2f} s, {peak:.0f} MiB" for seconds, peak in (small, large))
        growth = (f"{after / before:.1f}" for before, after in zip(small, large, strict=True))
        print_row(name, f"{count:,}", *cells, *growth)
