"""`explain` for a pull request comment: the summary first, and the pods folded away."""

import re
from collections.abc import Iterable, Sequence

from postrender.messages import printable
from postrender.reports.explain import rows
from postrender.reports.explain.model import Explanation, PodReport, View


def text(explained: Explanation, view: View) -> str:
    blocks = [
        f"### {rows.summary_title(explained)}",
        _table(rows.SUMMARY_HEADINGS, rows.summary_rows(explained)),
    ]
    if explained.findings:
        blocks += "**Warnings**", _bullets(finding.text("") for finding in explained.findings)
    if explained.assumptions:
        blocks += "**Assumptions** (\\*)", _bullets(explained.assumptions)
    if explained.pods:
        blocks.append("<details><summary>Each pod after injection</summary>")
        blocks += (block for report in explained.pods for block in _pod(report))
        blocks.append("</details>")
    return "\n\n".join(blocks) + "\n"


def _pod(report: PodReport) -> list[str]:
    cells = rows.container_rows(report.after) + rows.total_rows(report)
    bars = [
        f"{name} `{app}{side}` {caption}" for name, app, side, caption in rows.shares(report.after)
    ]
    return [
        f"#### {_escaped(report.title)}: {_escaped(rows.pod_facts(report))}",
        _table(rows.POD_HEADINGS, cells),
        *filter(None, [", ".join(bars)]),
        _escaped(rows.node_sentence(report)),
    ]


def _table(headings: Sequence[str], cells: Iterable[Sequence[str]]) -> str:
    alignment = ["---", *["--:"] * (len(headings) - 2), "---"]
    lines = [headings, alignment, *([_escaped(cell.strip()) for cell in row] for row in cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {_escaped(item)}" for item in items)


def _escaped(content: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|#~$]", r"\\\g<0>", printable(content))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
