"""Places in a document, and the errors that point at them."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Place:
    """A 1-based position. `cell` is 0 outside notebooks; inside, `line` counts from the cell."""

    path: str
    cell: int
    line: int
    column: int

    def __str__(self) -> str:
        cell = f"cell {self.cell}:" if self.cell else ""
        return f"{self.path}:{cell}{self.line}"


class DeriveError(Exception):
    """Anything that a user's input can cause: what was found, where, and what to try."""

    def __init__(self, message: str, place: Place | None = None, hint: str | None = None) -> None:
        super().__init__(message, place, hint)
        self.message = message
        self.place = place
        self.hint = hint

    @property
    def reason(self) -> str:
        """The message and the hint, without the place."""
        return f"{self.message}; {self.hint}" if self.hint else self.message

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}" if self.place else self.reason


def bug(error: Exception) -> DeriveError:
    """A fault of ours, told as the reason why one step has no verdict."""
    if isinstance(error, RecursionError):
        return LimitError("the formula, or its chain of definitions, is nested too deeply")
    return DeriveError(f"derive failed on this step, which is a bug: {error!r}")


class NotationError(DeriveError):
    """A formula that cannot be read."""


def undefined_function(name: str, place: Place | None = None) -> NotationError:
    return NotationError(f"the function {name} is not defined", place, "write its formula")


class ShapeError(DeriveError):
    """A formula that can be read, but whose shapes or indices cannot fit."""


class LimitError(DeriveError):
    """Input past a stated limit of size, nesting or work."""


class UnknownNameError(DeriveError, KeyError):
    """A name that is not there. It is a `KeyError`, as `Mapping.get` relies on that."""
