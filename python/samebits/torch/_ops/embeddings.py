"""The gradient of an embedding, and bags of embeddings."""

import torch
from torch import Tensor

from samebits._core import scatters
from samebits.torch._ops.reductions import limited, vector_norm
from samebits.torch._registry import exact, ours
from samebits.torch._tensors import BadIndex, check_indices, in_float, widened

_SUM, _MEAN, _MAX = range(3)

exact("_embedding_bag_backward")  # it only chooses between the dense and the sparse gradient


@ours("embedding_dense_backward")
def embedding_backward(
    grad: Tensor, indices: Tensor, count: int, padding: int, scales_by_frequency: bool
) -> Tensor:
    check_indices("embedding_backward", indices)
    cells = indices.long().contiguous().view(-1)
    rows = grad.reshape(cells.shape[0], grad.shape[-1]).contiguous()
    if scales_by_frequency:
        rows = rows / cells.bincount()[cells, None]
    table = grad.new_zeros(count, grad.shape[-1])
    scatters.add(cells, rows, table)
    if 0 <= padding < count:
        table[padding].zero_()
    return table


@ours("embedding_renorm_")
def embedding_renorm(table: Tensor, indices: Tensor, maxnorm: float, order: float) -> Tensor:
    check_indices("embedding_renorm_", indices)
    if table.dim() != 2:
        raise RuntimeError(f"embedding_renorm_: Expected a matrix, but got {table.dim()} axes")
    used = torch.unique(indices)
    rows = table[used]
    table[used] = limited(rows, vector_norm(widened(rows), order, (1,), True), maxnorm)
    return table


def _check_bags(table: Tensor, indices: Tensor, offsets: Tensor, weights: Tensor | None) -> None:
    check_indices("embedding_bag", indices, offsets)
    if table.dim() != 2 or offsets.dim() != 1 or indices.dim() not in (1, 2):
        raise RuntimeError("embedding_bag: weight has to be 2D, offsets 1D, and input 1D or 2D")
    if offsets.numel() and (
        (offsets[0] != 0) | (offsets[-1] > indices.numel()) | (offsets[1:] < offsets[:-1]).any()
    ):
        raise RuntimeError(
            "embedding_bag: offsets have to rise from 0, and can not be greater than input's "
            f"length {indices.numel()}"
        )
    if weights is not None and (weights.dtype, weights.numel()) != (table.dtype, indices.numel()):
        raise RuntimeError(
            "embedding_bag: per_sample_weights needs the dtype of weight and the size of input"
        )


def _in_bags(indices: Tensor, bags: Tensor, count: int, padding: int) -> Tensor:
    """The places of the indices that are no padding, and do not come after the last bag."""
    counts = (bags >= 0) & (bags < count)
    return (counts & (indices != padding) if padding >= 0 else counts).nonzero().view(-1)


def _first_greatest(rows: Tensor, bags: Tensor, count: int) -> Tensor:
    """For each bag and column, the place of its greatest row, or one past the last if empty."""
    spread = bags[:, None].expand(rows.shape)
    greatest = rows.new_zeros(count, rows.shape[1])
    greatest.scatter_reduce_(0, spread, rows, "amax", include_self=False)
    places = torch.arange(len(rows), device=rows.device)[:, None]
    places = places.where((rows == greatest[bags]) | rows.isnan(), len(rows))
    return places.new_full(greatest.shape, len(rows)).scatter_reduce_(0, spread, places, "amin")


@ours("_embedding_bag", "_embedding_bag_forward_only")
def embedding_bag(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scales_by_frequency: bool = False,
    mode: int = _SUM,
    sparse: bool = False,
    weights: Tensor | None = None,
    has_last_offset: bool = False,
    padding: int = -1,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    _check_bags(table, indices, offsets, weights)
    if weights is not None and mode != _SUM:
        raise RuntimeError("embedding_bag: per_sample_weights only supported with mode='sum'")
    count = len(offsets) - has_last_offset
    if count < 0:
        raise RuntimeError("include_last_offset: number of offsets should be at least 1")
    kind = torch.promote_types(indices.dtype, offsets.dtype)
    places = torch.arange(indices.numel(), device=table.device)
    all_bags = torch.searchsorted(offsets.long().contiguous(), places, right=True) - 1
    used = _in_bags(indices.reshape(-1), all_bags, count, padding)
    picks, bags = indices.reshape(-1)[used], all_bags[used]
    try:
        rows = table.index_select(0, picks)
    except IndexError:
        raise BadIndex(f"embedding_bag: an index is out of bounds for {len(table)} rows") from None
    sizes = bags.bincount(minlength=count).to(kind)
    if mode == _MAX:
        first = _first_greatest(rows, bags, count)
        result = torch.cat([rows, rows.new_zeros(1, rows.shape[1])]).gather(0, first)
        winners = torch.cat([picks, picks.new_zeros(1)])[first].to(kind)
        return result, all_bags.to(kind), sizes, winners
    rows = widened(rows)
    if weights is not None:
        rows.mul_(weights.reshape(-1)[used, None])
    result = rows.new_zeros(count, rows.shape[1])
    scatters.add(bags, rows, result)
    if mode == _MEAN:
        result.div_(sizes.clamp(min=1)[:, None])
    return result.to(table.dtype), all_bags.to(kind), sizes, torch.zeros_like(sizes)


@ours("_embedding_bag_dense_backward")
@in_float
def embedding_bag_backward(
    grad: Tensor,
    indices: Tensor,
    bags: Tensor,
    sizes: Tensor,
    winners: Tensor,
    count: int,
    scales_by_frequency: bool,
    mode: int,
    weights: Tensor | None,
    padding: int = -1,
) -> Tensor:
    if mode == _MAX:
        filled = sizes[: len(grad)].nonzero().view(-1)
        return grad.new_zeros(count, grad.shape[1]).scatter_add_(0, winners[filled], grad[filled])
    used = _in_bags(indices, bags, len(grad), padding)
    rows = (grad / sizes[: len(grad), None] if mode == _MEAN else grad)[bags[used]]
    if weights is not None:
        rows.mul_(weights[used, None])
    return embedding_backward(rows, indices[used], count, -1, scales_by_frequency)


@ours("_embedding_bag_per_sample_weights_backward")
def weights_backward(
    grad: Tensor,
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    bags: Tensor,
    mode: int,
    padding: int = -1,
) -> Tensor:
    used = _in_bags(indices, bags, len(grad), padding)
    result = grad.new_zeros(indices.shape)
    result[used] = widened(grad[bags[used]]).mul_(table[indices[used]]).sum(1).to(grad.dtype)
    return result
