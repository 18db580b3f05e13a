"""The rules, in the order that they run. Each sees what the earlier ones did."""

from postrender.rules import autoscalers, eviction, resources, sidecars
from postrender.rules.outcomes import Rule

RULES = (
    Rule("resources", resources.repair, resizes=True),
    Rule("sidecars", sidecars.size, resizes=True),
    Rule("eviction", eviction.stamp),
    Rule("autoscalers", autoscalers.reconcile),
)
