"""The errors for operators whose bits could depend on the machine, and for an unknown PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

SPARSE = "torch.sparse"  # what `allow` calls all kernels for sparse tensors


class RefusedOperator(RuntimeError):
    """An operator has no kernel of samebits, and is not known to be exact."""


def refusal(name: str, cause: str = "") -> RefusedOperator:
    """`cause` completes "for", if only some arguments are refused."""
    allow = SPARSE if name.startswith("aten::") and "sparse" in (name + cause).lower() else name
    return RefusedOperator(
        f"samebits has no reproducible kernel of {name}{cause and ' for ' + cause}. To run the "
        f"usual one, whose bits may depend on the machine, pass allow=[{allow!r}] to "
        f"samebits.torch.enable, or --allow {allow} to python -m samebits.torch"
    )


@contextmanager
def using_private_names() -> Iterator[None]:
    """Explains a failure to find something in PyTorch that its releases are free to change."""
    try:
        yield
    except (AttributeError, ImportError, KeyError) as error:
        raise ImportError(
            f"samebits.torch cannot work with PyTorch {torch.__version__}, which lacks something "
            f"that it uses ({error}). It is tested with PyTorch 2.10 and 2.13"
        ) from error
