"""`index` is contiguous and holds int64. `values` and `out` are matrices of one type."""

from collections.abc import Sequence

from torch import Tensor

def copy(index: Tensor, values: Tensor, out: Tensor, /) -> None: ...
def add(index: Tensor, values: Tensor, out: Tensor, /) -> None: ...
def locate(
    x: Tensor,
    shape: Sequence[int],
    along: Sequence[int],
    indices: dict[int, Tensor],
    wraps: bool,
    /,
) -> tuple[Tensor, int, int, int]:
    """An `index` for values of that shape, and the rows, columns and row stride of its `out`."""
