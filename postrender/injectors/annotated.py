"""Injectors that are a row of facts. A partial set of their size annotations falls back per key."""

from postrender.injectors.model import Added
from postrender.injectors.webhook import Webhook, When
from postrender.kube.requirements import Slot, by_slot, defaults
from postrender.kube.volumes import Volume


def _keys(prefix: str, *suffixes: str) -> dict[Slot, str]:
    return by_slot(*(prefix + suffix for suffix in suffixes))


_USUAL = ("cpu-request", "memory-request", "cpu-limit", "memory-limit")

LINKERD = Webhook(
    name="linkerd-proxy",
    product="Linkerd",
    source="linkerd/linkerd2 b24cd40 (2.20)",
    switch="linkerd.io/inject",
    on=("enabled", "ingress"),
    ignores_case=False,
    annotations=_keys(
        "config.linkerd.io/proxy-", *_USUAL, "ephemeral-storage-request", "ephemeral-storage-limit"
    ),
    parts=(
        Added("linkerd-init", init=True),
        Added("linkerd-proxy"),
        Volume("linkerd-proxy-init-xtables-lock"),
        Volume("linkerd-identity-end-entity", pins=False),
    ),
    mesh=True,
    reads_namespace=True,
    native_switches=tuple(
        f"config.{stage}linkerd.io/proxy-enable-native-sidecar" for stage in ("", "beta.", "alpha.")
    ),
    native_first=True,
    not_in=("kube-system", "cert-manager"),
    not_beside=("istio-proxy", "istio-init", "linkerd-init"),
    not_on_host_network=True,
).injector()

CONSUL = Webhook(
    name="consul-dataplane",
    product="Consul",
    source="hashicorp/consul-k8s a507b1d (2.1)",
    switch="consul.hashicorp.com/connect-inject",
    annotations=_keys("consul.hashicorp.com/sidecar-proxy-", *_USUAL),
    parts=(
        Added(
            "consul-connect-inject-init",
            init=True,
            sizes=defaults("Consul default", "50m", "25Mi", None, "150Mi"),
        ),
        Added("consul-dataplane"),
        Volume("consul-connect-inject-data", pins=False),
        # On disk, but only under a mesh setting that no manifest shows; listing it is harmless.
        Volume("envoy-access-logs", pins=False),
    ),
    mesh=True,
    native_switches=("consul.hashicorp.com/enable-consul-dataplane-as-sidecar",),
    not_in=("kube-system", "kube-public", "local-path-storage", "openebs"),
    status="consul.hashicorp.com/connect-inject-status",
).injector()

DAPR = Webhook(
    name="daprd",
    product="Dapr",
    source="dapr/dapr d845074 (1.18)",
    switch="dapr.io/enabled",
    on=("true",),  # up to 1.17.0 also y, yes, t, on and 1
    annotations=_keys("dapr.io/sidecar-", *_USUAL),
    empty_is_none=True,
    parts=(
        Added("daprd"),
        When(Volume("dapr-unix-domain-socket", pins=False), "dapr.io/unix-domain-socket-path"),
        When(Volume("dapr-components-unix-domain-socket"), "dapr.io/pluggable-components"),
        When(Volume("dapr-components-unix-domain-socket"), "dapr.io/inject-pluggable-components"),
    ),
    native_switches=("dapr.io/enable-native-sidecar",),
).injector()

_VAULT = "vault.hashicorp.com/agent-"
VAULT = Webhook(
    name="vault-agent",
    product="Vault",
    source="hashicorp/vault-k8s fbc5b1f (1.7)",
    switch=_VAULT + "inject",
    annotations=_keys(
        _VAULT,
        *("requests-cpu", "requests-mem", "limits-cpu", "limits-mem"),
        *("requests-ephemeral", "limits-ephemeral"),
    ),
    defaults=defaults("Vault default", "250m", "64Mi", "500m", "128Mi"),
    empty_is_none=True,
    parts=(
        When(Added("vault-agent-init", init=True), _VAULT + "pre-populate", default=True),
        When(Added("vault-agent"), _VAULT + "pre-populate-only", default=True, negated=True),
        *(Volume(name, pins=False) for name in ("vault-secrets", "home-init", "home-sidecar")),
        When(Volume("vault-agent-cache", pins=False), _VAULT + "cache-enable"),
    ),
    not_in=("kube-system", "kube-public"),
    status=_VAULT + "inject-status",
).injector()
