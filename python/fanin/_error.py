"""The package's exception type."""


class Error(Exception):
    """A failure of fanin. If an action fails, every rank raises the same error.

    `kind` is "input" if the data is at fault, "usage" for a wrong call, "cancelled", "suspended" after a
    checkpoint, or else "failed". `rank` is where it arose, or None if the other ranks have not heard of it.
    """

    __module__ = "fanin"

    def __init__(self, message: str, kind: str = "failed", rank: "int | None" = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.rank = rank
