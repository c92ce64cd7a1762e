"""The errors that users see."""


class UptakeError(ValueError):
    """Invalid input or settings. The message names the cause and the fix."""


class PluginError(UptakeError):
    """A user's plug-in file, measure or classifier failed or returned invalid values. The message names it."""


def format_option(name: str, value: str = "") -> str:
    """Format an option for an error message, as a command-line flag and as a Python argument.

    >>> print(format_option("time_format", "day-first"))
    --time-format day-first (in Python, time_format='day-first')
    """
    flag = f"--{name.replace('_', '-')} {value}".strip()
    return f"{flag} (in Python, {name}={value or True!r})"
