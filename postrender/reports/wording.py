"""Numbers as people read them."""

from fractions import Fraction


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def amount(resource: str, milli: int) -> str:
    """A total in cores or millicores, or in Mi or Gi; rounded, as only a total needs to be."""
    if resource == "cpu":
        return f"{milli}m" if milli % 1000 else str(milli // 1000)
    mebibytes = Fraction(milli, 1000 * 2**20)
    if abs(mebibytes) >= 10 * 1024 or (mebibytes and mebibytes % 1024 == 0):
        return f"{float(mebibytes / 1024):.1f}".removesuffix(".0") + "Gi"
    return f"{round(mebibytes)}Mi" if milli else "0"


def percent(part: int, whole: int) -> str:
    return f"{round(100 * part / whole)}%" if whole else "-"
