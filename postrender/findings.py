"""What a run has to say: its changes, its findings, and the codes that name them."""

from postrender.errors import Location

# Codes are part of the interface: add to them, never rename one. docs/findings.md explains each.
WARNING_CODES = (
    "ambiguous-injection",
    "bad-quantity",
    "bad-skip",
    "dead-annotation",
    "default-gave-way",
    "dropped-value",
    "foreign-function-config",
    "foreign-key",
    "hpa-missing-request",
    "immutable-object",
    "injection-defeated",
    "injection-unknown",
    "istio-shipped-value",
    "limit-range",
    "named-revision",
    "no-main-container",
    "nomad-gateway-task",
    "operator-default",
    "over-pod-budget",
    "request-above-limit",
    "resource-quota",
    "tortoise-never-ready",
    "tortoise-not-excluded",
    "tortoise-refused",
    "vpa-resizes-sidecar",
    "would-be-refused",
    "wrong-type",
)
ERROR_CODES = (
    "bad-config",
    "bad-job",
    "bad-parameter",
    "bad-yaml",
    "empty-app",
    "internal",
    "io",
    "past-limit",
    "render-failed",
    "unverified-edit",
)


class Finding(Location, frozen=True, kw_only=True):
    """Something that was left alone, or that the owner should know."""

    code: str
    message: str
    remedy: str

    def text(self, label: str = "warning") -> str:
        return self.describe(label, self.code, f"{self.message}. {self.remedy}.")

    def __str__(self) -> str:
        return self.text()


class Change(Location, frozen=True, kw_only=True):
    """One rewrite: the rule, what it did and why, and the paths that it wrote."""

    rule: str
    reason: str
    paths: tuple[str, ...]

    def __str__(self) -> str:
        return self.describe("change", self.rule, f"{self.reason}.")


class Note(Location, frozen=True, kw_only=True):
    """Why a rule passed a pod over."""

    rule: str
    reason: str

    def __str__(self) -> str:
        return self.describe("passed", self.rule, f"{self.reason}.")
