"""Injectors that are a row of facts. A partial set of their size annotations falls back per key."""

from postrender.injectors.model import Added
from postrender.injectors.switched import SwitchedInjector, When
from postrender.kube.requirements import by_slot, defaults
from postrender.kube.volumes import Volume

_USUAL = {
    "cpu": "cpu-request",
    "memory": "memory-request",
    "cpu_limit": "cpu-limit",
    "memory_limit": "memory-limit",
}

LINKERD = SwitchedInjector(
    name="linkerd-proxy",
    product="Linkerd",
    upstream="linkerd/linkerd2 b24cd40 (2.20)",
    switch="linkerd.io/inject",
    on=("enabled", "ingress"),
    ignores_case=False,
    annotations=by_slot(
        "config.linkerd.io/proxy-",
        **_USUAL,
        storage="ephemeral-storage-request",
        storage_limit="ephemeral-storage-limit",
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

CONSUL = SwitchedInjector(
    name="consul-dataplane",
    product="Consul",
    upstream="hashicorp/consul-k8s a507b1d (2.1)",
    switch="consul.hashicorp.com/connect-inject",
    annotations=by_slot("consul.hashicorp.com/sidecar-proxy-", **_USUAL),
    parts=(
        Added(
            "consul-connect-inject-init",
            init=True,
            sizes=defaults("Consul default", cpu="50m", memory="25Mi", memory_limit="150Mi"),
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

DAPR = SwitchedInjector(
    name="daprd",
    product="Dapr",
    upstream="dapr/dapr d845074 (1.18)",
    switch="dapr.io/enabled",
    on=("true",),  # up to 1.17.0 also y, yes, t, on and 1
    annotations=by_slot("dapr.io/sidecar-", **_USUAL),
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
VAULT = SwitchedInjector(
    name="vault-agent",
    product="Vault",
    upstream="hashicorp/vault-k8s fbc5b1f (1.7)",
    switch=_VAULT + "inject",
    annotations=by_slot(
        _VAULT,
        cpu="requests-cpu",
        memory="requests-mem",
        cpu_limit="limits-cpu",
        memory_limit="limits-mem",
        storage="requests-ephemeral",
        storage_limit="limits-ephemeral",
    ),
    defaults=defaults(
        "Vault default", cpu="250m", memory="64Mi", cpu_limit="500m", memory_limit="128Mi"
    ),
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
