"""Histograms, and reductions of segments."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from samebits._core import scatters
from samebits.torch._axes import axis_of, check_out
from samebits.torch._registry import ours
from samebits.torch._tensors import in_float, is_integral, real_type, widened, working_type
from samebits.torch._writes import aim_along, reduced


def _totals(bins: Tensor, weights: Tensor, count: int) -> Tensor:
    totals = weights.new_zeros(count)
    scatters.add(bins.long().contiguous(), weights.contiguous()[:, None], totals[:, None])
    return totals


@ours("bincount")
def bincount(x: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Any:
    if weights is None or not x.numel():
        return NotImplemented
    count = len(x.bincount(minlength=minlength))
    if weights.shape != x.shape:
        raise RuntimeError("weights should be 1-d and have the same length as input")
    return _totals(x, weights if weights.dtype == torch.float32 else weights.double(), count)


def _range(x: Tensor, given: Sequence[float] | None, margin: float) -> tuple[float, float]:
    """That of `x` unless one is given. A single point is widened by `margin` on each side."""
    low, high = given or (map(float, x.aminmax()) if x.numel() else (0, 2 * (1 - margin)))
    if not (math.isfinite(low) and math.isfinite(high)):
        raise RuntimeError(f"the histogram's range of [{low}, {high}] is not finite")
    if low > high:
        raise RuntimeError(f"the histogram's max must be larger than min, but got [{low}, {high}]")
    return (low - margin, high + margin) if low == high else (low, high)


def _check_bin_count(count: int) -> None:
    if count < 1:
        raise RuntimeError(f"bins must be > 0, but got {count}")


@ours("histc")
def histc(
    x: Tensor, bins: int = 100, low: float = 0, high: float = 0, *, out: Tensor | None = None
) -> Tensor:
    check_out(out, x.dtype)
    _check_bin_count(bins)
    values = (x.double() if is_integral(x.dtype) else widened(x)).reshape(-1)
    ends = _range(values, None if low == high and x.numel() else (low, high), 1)
    first, last = values.new_full((), ends[0]), values.new_full((), ends[1])
    values = values[(values >= first) & (values <= last)]
    places = ((values - first) * bins / (last - first)).long().clamp_(max=bins - 1)
    return places.bincount(minlength=bins).to(x.dtype)


def _points(x: Tensor, axes: int) -> Tensor:
    real_type("histogram", x.dtype)
    if x.dim() < 2 or x.shape[-1] != axes:
        raise RuntimeError(
            f"histogramdd: for {axes} lists of bins, input should have at least 2 dimensions and "
            f"a last one of that size, but got {list(x.shape)}"
        )
    return x.flatten(0, -2)


@ours("_histogramdd_bin_edges")
def even_edges(
    x: Tensor, bins: Sequence[int], *, range: Sequence[float] | None = None, **_: object
) -> list[Tensor]:
    if range is not None and len(range) != 2 * len(bins):
        raise RuntimeError(f"histogramdd: range should have {2 * len(bins)} elements: {range}")
    edges = []
    for i, (column, count) in enumerate(zip(_points(x, len(bins)).unbind(1), bins, strict=True)):
        _check_bin_count(count)
        low, high = _range(column, range and range[2 * i : 2 * i + 2], 0.5)
        edges.append(torch.linspace(low, high, count + 1, dtype=x.dtype, device=x.device))
    return edges


@ours("_histogramdd_from_bin_tensors")
def histogram_by_edges(
    x: Tensor, edges: Sequence[Tensor], *, weight: Tensor | None = None, density: bool = False
) -> Tensor:
    points = _points(x, len(edges))
    if weight is not None and (weight.dtype, weight.shape or (1,)) != (x.dtype, x.shape[:-1]):
        raise RuntimeError(
            "histogramdd: weight should have the dtype of input, and its shape without the last "
            f"dimension, but got {weight.dtype} and {list(weight.shape)}"
        )
    places = points.new_zeros(len(points), dtype=torch.int64)
    inside = torch.ones_like(places, dtype=torch.bool)
    for column, each in zip(points.T.contiguous(), edges, strict=True):
        if each.dim() != 1 or each.dtype != x.dtype:
            raise RuntimeError("histogramdd: bins should have one dimension, and input's dtype")
        _check_bin_count(len(each) - 1)
        inside &= (column >= each[0]) & (column <= each[-1])
        within = torch.searchsorted(each[1:-1].contiguous(), column, right=True)
        places = places * (len(each) - 1) + within
    shape = [len(each) - 1 for each in edges]
    if weight is None:
        totals = places[inside].bincount(minlength=math.prod(shape)).to(working_type(x.dtype))
    else:
        totals = _totals(places[inside], widened(weight).reshape(-1)[inside], math.prod(shape))
    totals = totals.view(shape)
    if density:
        totals /= totals.sum()
        for i, each in enumerate(edges):
            totals /= widened(each).diff().view(-1, *[1] * (len(edges) - 1 - i))
    return totals.to(x.dtype)


@ours("_histogramdd_from_bin_cts")
def histogram_by_counts(
    x: Tensor, bins: Sequence[int], *, range: Sequence[float] | None = None, **options: Any
) -> Tensor:
    return histogram_by_edges(x, even_edges(x, bins, range=range), **options)


@ours("histogram.bin_ct", "histogram.bins_tensor")
def histogram(
    x: Tensor,
    bins: int | Tensor = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
    out: tuple[Tensor, Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    check_out(out, x.dtype, x.dtype)
    points = x.reshape(-1, 1)
    edges = bins.clone() if isinstance(bins, Tensor) else even_edges(points, [bins], range=range)[0]
    weight = None if weight is None else weight.reshape(-1)
    return histogram_by_edges(points, [edges], weight=weight, density=density), edges


def _segments(
    x: Tensor, lengths: Tensor | None, offsets: Tensor | None, axis: int, checks: bool
) -> tuple[Tensor, Tensor]:
    """Each element's segment, and each segment's length, as tensors of the rank of `x`.

    One more segment takes the elements that are in none.
    """
    given = lengths if offsets is None else offsets
    if given is None:
        raise RuntimeError("segment_reduce(): Either lengths or offsets must be defined.")
    if given.dim() != axis + 1 or given.shape[:-1] != x.shape[:axis]:
        raise RuntimeError(
            f"segment_reduce(): axis must be the last dimension of the lengths or offsets, whose "
            f"others are those of data, but got {axis}, {list(given.shape)} and {list(x.shape)}"
        )
    if offsets is None:
        offsets = torch.cat([given.new_zeros(*given.shape[:-1], 1), given], -1).cumsum(-1)
        if checks and ((given < 0).any() or (offsets[..., -1] != x.shape[axis]).any()):
            raise RuntimeError(
                "segment_reduce(): Expected lengths that are not negative, and sum to "
                "data.size(axis) in each row"
            )
    places = torch.arange(x.shape[axis], device=x.device).expand(x.shape[: axis + 1])
    found = torch.searchsorted(offsets.long().contiguous(), places.contiguous(), right=True)
    segments = (found - 1).where(found > 0, offsets.shape[-1] - 1)
    sizes = offsets.diff(append=offsets[..., -1:])
    ones = [1] * (x.dim() - 1 - axis)
    return segments.view(*segments.shape, *ones).expand(x.shape), sizes.view(*sizes.shape, *ones)


_SEGMENT_FOLDS = {
    "sum": ("sum", 0),
    "mean": ("sum", 0),
    "prod": ("prod", 1),
    "max": ("amax", -math.inf),
    "amax": ("amax", -math.inf),
    "min": ("amin", math.inf),
    "amin": ("amin", math.inf),
}


def _per_segment(
    x: Tensor, segments: Tensor, axis: int, count: int, fold: str, start: float
) -> Tensor:
    starts = x.new_full((*x.shape[:axis], count, *x.shape[axis + 1 :]), start)
    return reduced(starts, aim_along(x.dim(), axis, segments), x, fold, True)


@ours("segment_reduce")
@in_float
def segment_reduce(
    x: Tensor,
    reduce: str,
    *,
    lengths: Tensor | None = None,
    indices: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: float | None = None,
) -> Tensor:
    if indices is not None or reduce not in _SEGMENT_FOLDS or is_integral(x.dtype):
        raise RuntimeError(
            "segment_reduce() takes floating-point data, no indices, and a reduction among "
            + ", ".join(_SEGMENT_FOLDS)
        )
    axis = axis_of(x, axis)
    segments, sizes = _segments(x, lengths, offsets, axis, not unsafe)
    fold, identity = _SEGMENT_FOLDS[reduce]
    count = sizes.shape[axis]
    result = _per_segment(x, segments, axis, count, fold, identity if initial is None else initial)
    if reduce == "mean":
        result /= sizes if initial is None else sizes.clamp(min=1)
    return result.narrow(axis, 0, count - 1).contiguous()


@ours("_segment_reduce_backward")
@in_float
def segment_reduce_backward(
    grad: Tensor,
    result: Tensor,
    x: Tensor,
    reduce: str,
    *,
    lengths: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
    initial: float | None = None,
) -> Tensor:
    axis = axis_of(x, axis)
    segments, sizes = _segments(x, lengths, offsets, axis, False)
    count = sizes.shape[axis]

    def spread(y: Tensor) -> Tensor:
        beyond = y.new_zeros(*y.shape[:axis], 1, *y.shape[axis + 1 :])
        return torch.cat([y, beyond], axis).gather(axis, segments)

    def over_own_segment(y: Tensor, fold: str, start: float) -> Tensor:
        return _per_segment(y, segments, axis, count, fold, start).gather(axis, segments)

    if reduce in ("sum", "mean"):
        return spread(grad if reduce == "sum" else grad / sizes.narrow(axis, 0, count - 1))
    if reduce == "prod":
        # Dividing by a zero or NaN would not give the product of the others.
        is_odd = (x == 0) | x.isnan()
        rest = over_own_segment(x.masked_fill(is_odd, 1), "prod", 1 if initial is None else initial)
        zeros = over_own_segment((x == 0).to(x.dtype), "sum", 0) > (x == 0)
        nans = over_own_segment(x.isnan().to(x.dtype), "sum", 0) > x.isnan()
        others = (rest * ~zeros).masked_fill_(nans, math.nan)
        return (spread(grad) * others.where(is_odd, spread(result) / x)).where(
            segments < count - 1, 0
        )
    wins = (x == spread(result)) | x.isnan()
    return (spread(grad) / over_own_segment(wins.to(x.dtype), "sum", 0)).where(wins, 0)
