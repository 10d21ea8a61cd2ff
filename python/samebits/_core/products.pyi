from torch import Tensor

def product(
    a: Tensor,
    b: Tensor,
    a_rank: int,
    b_rank: int,
    /,
    addend: Tensor | None = None,
    beta: float = 1,
    alpha: float = 1,
) -> Tensor:
    """fma(addend, beta, alpha * (a @ b)), or NotImplemented for integers."""
