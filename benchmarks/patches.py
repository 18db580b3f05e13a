"""`patches` beside the filter."""

import inputs
from measuring import alternate, measure, medians, ours, print_headings, print_row, ratio


def run(folder, options):
    streams = {"1,000 Deployments": inputs.workloads(1000)}
    if options.corpus:
        texts = (path.read_text("utf-8") for path in sorted(options.corpus.glob("*.yaml")))
        streams["1,000 real workloads"] = inputs.repeated_workloads(texts, 1000)
    print_headings("Input", "The filter", "patches", "Times the filter's time")
    for name, text in streams.items():
        contenders = [ours(folder, text), ours(folder, text, "patches")]
        measure(contenders[1])  # warms the caches, and writes the bytecode
        filtering, patching = alternate(contenders, 5)
        seconds = (f"{medians(runs)[0]:.2f} s" for runs in (filtering, patching))
        print_row(name, *seconds, f"{ratio(patching, filtering):.2f}")
