"""`check` on a folder of apps, beside a shell's loop of the yq script."""

import inputs
from measuring import (
    POSTRENDER,
    Contender,
    alternate,
    measure,
    medians,
    peer,
    print_headings,
    print_row,
    ratio,
    saved,
)

APPS = 175
# yq fails on a few real streams. That only makes its loop quicker.
LOOP = 'for file in "$0"/*/*.yaml; do "$@" < "$file" || true; done'


def run(folder, options, count=APPS):
    streams = _streams(options.corpus, count)
    config = saved(folder, inputs.CONFIG)
    once, tenfold = (_tree(folder / str(times), streams * times) for times in (1, 10))
    small, large = (
        Contender([POSTRENDER, "check", tree, "--config", config, "-n", "demo"], exit_codes=(0, 1))
        for tree in (once, tenfold)
    )
    yq = peer("".join(streams))
    loop = Contender(["sh", "-c", LOOP, once, *yq.command], variables=yq.variables)

    measure(small)  # warms the caches, and writes the bytecode
    mine, theirs, grown = alternate([small, loop, large], 3)

    size = sum(map(len, streams)) / 10**6
    print_headings("`check` on a folder", "Size", "Time", "MiB in one process", "Comparison")
    for title, megabytes, measurements, comparison in (
        (f"A loop of yq, {len(streams)} apps", size, theirs, ""),
        (f"{len(streams)} apps", size, mine, f"{ratio(theirs, mine):.1f} times as fast"),
        (
            f"{10 * len(streams):,} apps",
            10 * size,
            grown,
            f"{ratio(grown, mine):.1f} times the time",
        ),
    ):
        seconds, peak = medians(measurements)
        print_row(title, f"{megabytes:,.1f} MB", f"{seconds:.2f} s", f"{peak:.0f}", comparison)


def _streams(corpus, count):
    if corpus:
        return [path.read_text("utf-8") for path in sorted(corpus.glob("*.yaml"))][:count]
    # As in real repositories, a few apps with CRDs make up most of the bytes.
    return [inputs.chart() if number % 90 else inputs.chart_with_crds() for number in range(count)]


def _tree(top, streams):
    for number, text in enumerate(streams):
        (top / f"app-{number}").mkdir(parents=True)
        (top / f"app-{number}/manifests.yaml").write_text(text, "utf-8")
    return top
