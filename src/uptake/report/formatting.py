"""Numbers, intervals and lists, formatted for sentences and table cells."""

import math
import re
from collections.abc import Iterable

MISSING = "–"
# Symbols written with an underscore, which the page, the figures and LaTeX set with a subscript.
SUBSCRIPTED_SYMBOL = re.compile(r"τ_(sus|fos)")


def format_number(value: float, specification: str) -> str:
    """Apply `format` with a true minus sign, `∞` for infinity and a dash for NaN.

    >>> format_number(-0.25, ".1f"), format_number(math.inf, ".2f"), format_number(math.nan, ".0%")
    ('−0.2', '∞', '–')
    >>> format_number(-0.0001, ".2f")
    '0.00'
    """
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    text = format(value, specification)
    # A negative value that rounds to 0 loses its sign.
    return text.replace("-", "−") if re.search("[1-9]", text) else format(abs(value), specification)


def format_estimate(value: float, low: float, high: float, specification: str = ".2f", *, label: bool = False) -> str:
    """Format an estimate with its 95% interval, or alone if the interval is undefined.

    >>> format_estimate(1.714, 1.52, 1.93), format_estimate(0.027, 0.02, 0.034, ".1%", label=True)
    ('1.71 (1.52 to 1.93)', '2.7% (95% interval 2.0% to 3.4%)')
    """
    value_text, low_text, high_text = (format_number(number, specification) for number in (value, low, high))
    if MISSING in (value_text, low_text, high_text):
        return value_text
    return f"{value_text} ({'95% interval ' if label else ''}{low_text} to {high_text})"


def format_p_value(p_value: float) -> str:
    """Format a p-value to two significant digits.

    >>> format_p_value(0.0312), format_p_value(1e-9)
    ('0.031', '< 0.0001')
    """
    return "< 0.0001" if p_value < 0.0001 else format_number(p_value, ".2g")


def format_count(count: float, noun: str, plural: str | None = None) -> str:
    """Format a count with its noun.

    >>> format_count(1, "topic"), format_count(1200, "topic")
    ('1 topic', '1,200 topics')
    """
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def format_list(items: Iterable[str], max_count: int = 12) -> str:
    """Join `items` for a sentence, and count those beyond `max_count`.

    >>> format_list("abc"), format_list("abcd", max_count=2)
    ('a, b and c', 'a, b and 2 more')
    """
    names = list(items)
    if len(names) > max_count:
        names[max_count:] = [f"{len(names) - max_count} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def shorten_name(name: object, max_length: int = 40) -> str:
    """Fit the name of a topic, user or group on one line, keeping both ends, since URLs differ at the end.

    >>> shorten_name("https://example.org/2020/story-17", 21)
    'https://ex…0/story-17'
    """
    text = " ".join(str(name).split())
    half = (max_length - 1) // 2
    return text if len(text) <= max_length else f"{text[:half]}…{text[-half:]}"
