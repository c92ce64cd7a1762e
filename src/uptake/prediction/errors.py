"""The error of a log that is too small to fit."""

from uptake.errors import UptakeError


class InsufficientDataError(UptakeError):
    """The log has too few adoptions to fit a model. `cause` is the message without the suggested fix."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause = cause
