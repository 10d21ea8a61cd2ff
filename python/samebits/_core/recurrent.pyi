from collections.abc import Sequence

from torch import Tensor

def recur(
    kind: str,
    sizes: Sequence[int],
    reverse: bool,
    weight: Tensor,
    input_bias: Tensor,
    recurrent_bias: Tensor,
    gates: Tensor,
    hidden: Tensor,
    cell: Tensor,
    hiddens: Tensor,
    kept: Tensor,
    scratch: Tensor,
    out: Tensor,
    /,
) -> None: ...
def recur_back(
    kind: str,
    sizes: Sequence[int],
    reverse: bool,
    weight: Tensor,
    gates: Tensor,
    cell: Tensor,
    hiddens: Tensor,
    kept: Tensor,
    d_out: Tensor,
    p: Tensor,
    q: Tensor,
    /,
) -> None: ...
