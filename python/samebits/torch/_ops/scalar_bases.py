"""Powers of a number, whose derivative in PyTorch takes the C library's logarithm of it."""

import torch
from torch import Tensor
from torch.autograd import forward_ad

from samebits.torch._composites import composite, is_recorded
from samebits.torch._tensors import working_type


@composite("pow.Scalar")
def power_of_number(base: float, exponent: Tensor) -> Tensor:
    if is_recorded(exponent) or (forward_ad._current_level >= 0 and exponent.is_floating_point()):
        dtype = torch.result_type(base, exponent)
        tensor = exponent.new_full((), base, dtype=working_type(dtype))
        return torch.pow(tensor, exponent).to(dtype)
    with torch._C._AutoDispatchBelowAutograd():
        return torch.pow(base, exponent)


@composite("_foreach_pow.ScalarAndTensor")
def powers_of_number(base: float, exponents: list[Tensor]) -> list[Tensor]:
    return [torch.pow(base, exponent) for exponent in exponents]
