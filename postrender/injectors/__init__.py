"""What injectors will add to a pod: the one model that the rules and the reports share."""

from postrender.injectors.annotated import CONSUL, DAPR, LINKERD, VAULT
from postrender.injectors.istio import ISTIO
from postrender.injectors.knative import QUEUE_PROXY
from postrender.injectors.kserve import STORAGE_INITIALIZER

# Controllers build the pod before webhooks see it.
INJECTORS = (QUEUE_PROXY, STORAGE_INITIALIZER, ISTIO, LINKERD, CONSUL, DAPR, VAULT)
SIDECARS = {injector.name: injector for injector in INJECTORS if injector.annotations}
