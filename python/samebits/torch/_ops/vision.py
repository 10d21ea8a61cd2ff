"""The operators of torchvision that its detection models and data sets need."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from samebits._core import Unsupported
from samebits.torch._composites import composite
from samebits.torch._registry import exact, ours
from samebits.torch._tensors import in_float, widened

exact("image::decode_gif image::decode_png image::read_file image::write_file")

_BOXES_AT_ONCE = 64


@composite("image::decode_image")
def decode_image(data: Tensor, *_options: object) -> Any:
    if data.flatten()[:3].tolist() not in (list(b"\x89PN"), list(b"GIF")):
        raise Unsupported("formats other than PNG and GIF, whose pixels depend on the decoder")
    return NotImplemented


def _overlaps(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union of each pair. The first axis has the four coordinates."""
    a, b = a[:, :, None], b[:, None]
    sides = (a[2:].minimum(b[2:]) - a[:2].maximum(b[:2])).clamp_(min=0)
    shared = sides[0] * sides[1]
    first, second = ((x[2] - x[0]) * (x[3] - x[1]) for x in (a, b))
    return shared / (first + second - shared)


@ours("torchvision::nms")
def nms(boxes: Tensor, scores: Tensor, threshold: float) -> Tensor:
    if boxes.shape != (*scores.shape, 4) or scores.dim() != 1:
        raise RuntimeError(
            f"nms needs N x 4 boxes and N scores, not {list(boxes.shape)} and {list(scores.shape)}"
        )
    waiting = scores.argsort(descending=True, stable=True)
    columns = widened(boxes).t().contiguous()
    kept = [waiting[:0]]
    while len(waiting):
        rest = columns.index_select(1, waiting)
        is_near = _overlaps(rest[:, :_BOXES_AT_ONCE], rest).double() > threshold
        chosen: list[int] = []
        for i, row in enumerate(is_near[:, :_BOXES_AT_ONCE].tolist()):
            if not any(row[j] for j in chosen):
                chosen.append(i)
        kept.append(waiting[chosen])
        waiting = waiting[_BOXES_AT_ONCE:][~is_near[chosen, _BOXES_AT_ONCE:].any(0)]
    return torch.cat(kept)


def _shares(
    starts: Tensor, lengths: Tensor, bins: int, samples: int, size: int
) -> Iterator[tuple[slice, Tensor]]:
    """For each region, the part of an axis that it reads, and each element's share in each bin."""
    widths = (lengths / bins)[:, None, None]
    counts = torch.full_like(widths, samples) if samples > 0 else widths.ceil().clamp_(min=0)
    steps = torch.arange(max(int(counts.max()), 1), device=starts.device).to(starts.dtype)
    edges = starts[:, None, None] + torch.arange(bins, device=starts.device)[:, None] * widths
    places = edges + (steps + 0.5) * widths / counts
    is_read = (steps < counts) & (places >= -1) & (places <= size)
    places = places.where(is_read, 0).clamp_(0, size - 1)
    below = places.long()
    above = (below + 1).clamp_(max=size - 1)
    fractions = places - below
    shares = starts.new_zeros(len(starts), bins, size)
    for cells, weights in ((below, 1 - fractions), (above, fractions)):
        shares.scatter_add_(2, cells, (weights / counts).where(is_read, 0))
    firsts = below.where(is_read, size).amin((1, 2)).tolist()
    lasts = above.where(is_read, -1).amax((1, 2)).tolist()
    for each, first, last in zip(shares, firsts, lasts, strict=True):
        yield slice(first, last + 1), each[:, first : last + 1]


def _regions(
    images: Tensor, rois: Tensor, scale: float, bins: tuple[int, int], samples: int, aligned: bool
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Each region's pixels, and the matrices that take its rows and columns to the bins."""
    if images.dim() != 4 or rois.dim() != 2 or rois.size(1) != 5 or images.dtype != rois.dtype:
        raise RuntimeError("roi_align needs a batch of images, and K x 5 boxes of the same dtype")
    if not len(rois):
        return
    corners = (rois[:, 1:] * scale - aligned / 2).t()
    lengths = (corners[2:] - corners[:2]).clamp_(min=-math.inf if aligned else 1)
    down = _shares(corners[1], lengths[1], bins[0], samples, images.size(2))
    across = _shares(corners[0], lengths[0], bins[1], samples, images.size(3))
    for i, (rows, left), (columns, right) in zip(rois[:, 0].tolist(), down, across, strict=True):
        yield images[int(i), :, rows, columns], left, right


@ours("torchvision::roi_align")
@in_float
def roi_align(
    x: Tensor, rois: Tensor, scale: float, height: int, width: int, samples: int, aligned: bool
) -> Tensor:
    out = x.new_empty(len(rois), x.size(1), height, width)
    regions = _regions(x, rois, scale, (height, width), samples, aligned)
    for i, (pixels, left, right) in enumerate(regions):
        out[i] = left @ (pixels.contiguous() @ right.t())
    return out


@ours("torchvision::_roi_align_backward")
@in_float
def roi_align_backward(
    grad: Tensor, rois: Tensor, scale: float, height: int, width: int, *rest: Any
) -> Tensor:
    *shape, samples, aligned = rest
    out = grad.new_zeros(shape)
    regions = _regions(out, rois, scale, (height, width), samples, aligned)
    for i, (pixels, left, right) in enumerate(regions):
        pixels.add_(left.t() @ grad[i] @ right)
    return out
