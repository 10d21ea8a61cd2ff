"""The error for an operator whose bits could depend on the machine."""


class RefusedOperator(RuntimeError):
    """An operator has no kernel of samebits, and is not known to be exact."""


def refusal(name: str, cause: str = "") -> RefusedOperator:
    """`cause` completes "for", if only some arguments are refused."""
    return RefusedOperator(
        f"samebits has no reproducible kernel of {name}{cause and ' for ' + cause}. To run the "
        f"usual one, whose bits may depend on the machine, pass allow=[{name!r}] to "
        f"samebits.torch.enable, or --allow {name} to python -m samebits.torch"
    )
