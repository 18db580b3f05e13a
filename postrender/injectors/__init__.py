"""What injectors will add to a pod: the one model that the rules and the reports share."""

from postrender.injectors.annotated import CONSUL, DAPR, GCSFUSE, LINKERD, VAULT
from postrender.injectors.istio import ISTIO
from postrender.injectors.knative import QUEUE_PROXY
from postrender.injectors.kserve import STORAGE_INITIALIZER
from postrender.injectors.kuma import KUMA
from postrender.injectors.opentelemetry import AGENTS, COLLECTOR

# Controllers build the pod before webhooks see it.
INJECTORS = (
    *(QUEUE_PROXY, STORAGE_INITIALIZER),
    *(ISTIO, LINKERD, CONSUL, KUMA, DAPR, VAULT, GCSFUSE, AGENTS, COLLECTOR),
)
# Those that the config can size, and with them the others that a manifest may hold beside an app.
SIDECARS = {injector.name: injector for injector in INJECTORS if injector.annotations}
KNOWN_SIDECARS = SIDECARS | {injector.name: injector for injector in (KUMA, COLLECTOR)}
