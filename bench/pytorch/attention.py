"""PyTorch's side of attention.cpp."""

from collections.abc import Callable

import torch


def step(*arguments: int) -> Callable[[], object]:
    batch, heads, key_heads, queries, keys, width, causal, masked, narrow, backward = arguments
    dtype = torch.bfloat16 if narrow else torch.float32
    q, k, v, gradient = (
        2 * torch.rand(batch, count, positions, width, dtype=dtype) - 1
        for count, positions in [(heads, queries), *2 * [(key_heads, keys)], (heads, queries)]
    )
    mask = (torch.arange(queries)[:, None] + torch.arange(keys)) % 8 != 7 if masked else None
    inputs = [x.requires_grad_(bool(backward)) for x in (q, k, v)]

    def forward() -> torch.Tensor:
        return torch.nn.functional.scaled_dot_product_attention(
            q, k, v, mask, is_causal=bool(causal), enable_gqa=heads != key_heads
        )

    if not backward:
        return forward
    out = forward()
    return lambda: torch.autograd.grad(out, inputs, gradient, retain_graph=True)
