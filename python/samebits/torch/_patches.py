"""Changes to other modules that can be undone."""

from contextlib import ExitStack


def patch(undo: ExitStack, owner: object, name: str, value: object) -> None:
    """Sets an attribute until `undo` closes."""
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)
