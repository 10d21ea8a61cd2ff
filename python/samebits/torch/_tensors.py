"""What the adapters share."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor

from samebits._core import Unsupported

_P = ParamSpec("_P")
_R = TypeVar("_R")

NARROW = (torch.float16, torch.bfloat16)
REALS = (torch.float32, torch.float64, *NARROW)
INDICES = (torch.int64, torch.int32)

share_storage: Callable[[Tensor, Tensor], bool] = torch._C._is_alias_of  # type: ignore[attr-defined]


class BadIndex(IndexError, RuntimeError):
    """PyTorch raises the one or the other, by operator."""


def is_integral(dtype: torch.dtype) -> bool:
    """Whether it is an integer type or bool. Types that are neither that nor real are refused."""
    if dtype in REALS:
        return False
    if dtype.is_floating_point or dtype.is_complex:
        raise Unsupported(str(dtype))
    return True


def working_type(dtype: torch.dtype) -> torch.dtype:
    return torch.float32 if dtype in NARROW else dtype


def real_type(name: str, dtype: torch.dtype) -> torch.dtype:
    """The `working_type`, for an operator that PyTorch has only for floating-point types."""
    if is_integral(dtype):
        raise NotImplementedError(f"{name} expects a floating-point dtype, but got {dtype}")
    return working_type(dtype)


def check_indices(name: str, *tensors: Tensor) -> None:
    for each in tensors:
        if each.dtype not in INDICES:
            raise RuntimeError(f"{name} expects indices of int64 or int32, but got {each.dtype}")


def broadcast(*tensors: Tensor) -> Sequence[Tensor]:
    views: Sequence[Tensor] = torch.ops.aten.broadcast_tensors.default(tensors)
    return views


def common_shape(*shapes: torch.Size) -> torch.Size:
    return functools.reduce(torch._C._infer_size, shapes)


def common_batch(*matrices: Tensor) -> torch.Size:
    return common_shape(*(each.shape[:-2] for each in matrices))


def widened(x: Tensor) -> Tensor:
    return x.float() if x.dtype in NARROW else x


def in_float(formula: Callable[_P, _R]) -> Callable[_P, _R]:
    """Makes a formula work in float32 if its first argument is a 16-bit tensor, and round once."""

    @functools.wraps(formula)
    def rounding_once(*args: Any, **kwargs: Any) -> Any:
        dtype = args[0].dtype
        if dtype not in NARROW:
            return formula(*args, **kwargs)

        def narrowed(x: Any) -> Any:
            return x.to(dtype) if isinstance(x, Tensor) and x.dtype == torch.float32 else x

        wide: Any = (widened(x) if isinstance(x, Tensor) else x for x in args)
        result = formula(*wide, **kwargs)
        return tuple(map(narrowed, result)) if isinstance(result, tuple) else narrowed(result)

    return rounding_once
