"""Label selectors. Source: Kubernetes 1.34, apimachinery/pkg/labels."""

from collections.abc import Mapping

from msgspec import Struct

from postrender.yamltext import Place


class Term(Struct, frozen=True):
    key: str
    operator: str
    values: tuple[str | None, ...] = ()

    @classmethod
    def at(cls, place: Place, key_field: str = "key") -> "Term":
        values = tuple(value.text for value in (place / "values").items)
        return cls((place / key_field).text or "", (place / "operator").text or "", values)

    def holds(self, labels: Mapping[str, str]) -> bool:
        """An operator that Kubernetes doesn't know selects nothing."""
        is_present = self.key in labels
        is_listed = is_present and labels[self.key] in self.values
        verdicts = {
            "In": is_listed,
            "NotIn": not is_listed,
            "Exists": is_present,
            "DoesNotExist": not is_present,
        }
        return verdicts.get(self.operator, False)


class Selector(Struct, frozen=True):
    """One with no terms selects everything."""

    terms: tuple[Term, ...]

    @classmethod
    def at(cls, place: Place) -> "Selector":
        labels = (place / "matchLabels").texts.items()
        terms = [Term(key, "In", (value,)) for key, value in labels]
        terms += map(Term.at, (place / "matchExpressions").items)
        return cls(tuple(terms))

    def selects(self, labels: Mapping[str, str]) -> bool:
        return all(term.holds(labels) for term in self.terms)
