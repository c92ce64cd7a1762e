"""Argument checks that raise `UptakeError`."""

from collections.abc import Collection, Iterable
from numbers import Integral

from uptake.errors import UptakeError


def validate_choice(value: str, choices: Collection[str], label: str) -> str:
    """Return the element of `choices` that equals `value`, ignoring case and surrounding whitespace."""
    for choice in choices:
        if str(value).strip().casefold() == choice.casefold():
            return choice
    raise UptakeError(f"Unknown {label} {value!r}. Choose from {', '.join(choices)}.")


def validate_choices(values: str | Iterable[str], choices: Collection[str], label: str) -> list[str]:
    """Apply `validate_choice` to one value or several, and drop duplicates."""
    selected = [validate_choice(value, choices, label) for value in ([values] if isinstance(values, str) else values)]
    if not selected:
        raise UptakeError(f"Name at least one {label}: {', '.join(choices)}.")
    return list(dict.fromkeys(selected))


def validate_integer(value: object, label: str, minimum: int = 0) -> int:
    """Return `value` as an `int`. Booleans, floats and values below `minimum` are rejected."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise UptakeError(f"{label} must be an integer of at least {minimum}, not {value!r}.")
    return int(value)
