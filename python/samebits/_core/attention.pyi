from torch import Tensor

def attend(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    mask: Tensor | None,
    streams: Tensor | None,
    causal: bool,
    scale: float | None,
    dropout: float,
    /,
) -> None: ...
def attend_back(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    d_out: Tensor,
    dq: Tensor,
    dk: Tensor,
    dv: Tensor,
    d_bias: Tensor | None,
    mask: Tensor | None,
    streams: Tensor | None,
    causal: bool,
    scale: float | None,
    dropout: float,
    /,
) -> None: ...
