"""Part of the rule `sidecars`: queue-proxy's sizes in Knative's own `config-deployment`."""

from postrender.config import Settings
from postrender.injectors import knative
from postrender.kube.cluster import Cluster, knative_entries
from postrender.kube.objects import Object
from postrender.rules.defaults import Defaults
from postrender.rules.outcomes import Edit, Outcomes, Set, Warn


def fill(holder: Object, settings: Settings, cluster: Cluster) -> Outcomes:
    entries = knative_entries(holder, "config-deployment")
    wanted = settings.sidecar(knative.QUEUE_PROXY).sizes
    if entries is None or not wanted:
        return
    given = {
        slot: key
        for spelling in (knative.LEGACY_CONFIG_KEYS, knative.CONFIG_KEYS)
        for slot, key in spelling.items()
        if key in entries.mapping
    }
    owners = knative.configured_sizes(entries)
    if invalid := [key for slot, key in given.items() if slot not in owners]:
        message = f"`{invalid[0]}` is not a valid quantity, so Knative refuses the whole map"
        yield Warn("bad-quantity", message, "Write a size such as 50m", entries / invalid[0])
        return
    gaps = {slot: size for slot, size in wanted.items() if slot not in given}
    defaults = Defaults("queue-proxy", gaps, entries)
    yield from defaults.give_way(owners, knative.built_in_sizes(cluster))
    if sizes := defaults.sizes:
        reason = f"sized queue-proxy ({defaults}); these are Knative's defaults for every revision"
        operations = [Set(entries / knative.CONFIG_KEYS[s], str(size)) for s, size in sizes.items()]
        yield Edit(reason, entries, operations)
