"""Every kind that holds pods, by API group and kind. Nothing is ever guessed from shape."""

from postrender.kube.kinds import batch, elastic, operators, serving, workloads
from postrender.kube.kinds.columns import Kind, Life, Template

__all__ = ["KINDS", "Kind", "Life", "Template"]

KINDS = {
    (row.group, row.kind): row
    for row in (*workloads.ROWS, *serving.ROWS, *elastic.ROWS, *operators.ROWS, *batch.ROWS)
}
