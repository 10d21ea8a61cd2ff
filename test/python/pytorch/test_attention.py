import pytest
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention as attention
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import samebits.torch


def leaves(*shapes, dtype=torch.float32):
    torch.manual_seed(0)
    return [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]


def with_gradients(y, inputs, **options):
    weights = torch.arange(y.numel(), dtype=y.dtype).remainder(7).view(y.shape)
    return y, *torch.autograd.grad(y, inputs, weights, **options)


def assert_equal(found, expected):
    assert_close(found, expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("shapes", "options"),
    [
        ([(5, 4), (6, 4), (6, 3), (5, 6)], {}),
        ([(2, 5, 4), (1, 6, 4), (6, 3), (2, 1, 6)], {"scale": 0.3}),
        ([(2, 4, 5, 4), (2, 2, 6, 4), (2, 2, 6, 3), (4, 1, 6)], {"enable_gqa": True}),
        ([(2, 4, 5, 4), (2, 2, 6, 4), (2, 1, 6, 4)], {"enable_gqa": True, "is_causal": True}),
        ([(2, 3, 2, 5, 4), (3, 1, 6, 4), (2, 1, 2, 6, 3), (3, 1, 5, 6)], {}),
    ],
)
def test_two_derivatives_agree_with_pytorch(shapes, options):
    inputs = leaves(*shapes, dtype=torch.float64)

    def results():
        first = with_gradients(attention(*inputs, **options), inputs)
        again = with_gradients(attention(*inputs, **options), inputs, create_graph=True)
        return first, torch.autograd.grad(sum((x * x).sum() for x in again), inputs)

    with sdpa_kernel(SDPBackend.MATH):
        expected = results()
    with samebits.torch.enable():
        assert_close(results(), expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_rank_back_end_mode_and_padding_change_no_bit(enabled, dtype):
    q, k, v = inputs = leaves(*[(2, 2, 300, 8)] * 3, dtype=dtype)
    expected = with_gradients(attention(*inputs, is_causal=True), inputs)
    with sdpa_kernel(SDPBackend.MATH):
        assert_equal(with_gradients(attention(*inputs, is_causal=True), inputs), expected)
    with torch.inference_mode():
        assert_equal(attention(q[1], k[1], v[1], is_causal=True), expected[0][1])
        assert_equal(attention(q[1, 0, -1:], k[1, 0], v[1, 0]), expected[0][1, 0, -1:])
    padded = [nn.functional.pad(x, (0, 0, 3, 0), value=torch.nan) for x in inputs]
    shown = torch.ones(303, 303, dtype=torch.bool).tril()
    shown[:, :3] = False
    lowest = torch.zeros(shown.shape, dtype=dtype).masked_fill(~shown, torch.finfo(dtype).min)
    for mask in (shown, lowest):
        y = attention(*padded, mask)[:, :, 3:]
        assert_equal(with_gradients(y, inputs, retain_graph=True), expected)


def test_dropout_follows_the_generator(enabled):
    q, k = leaves((2, 2, 40, 8), (2, 2, 40, 8))
    v = torch.eye(40).expand(2, 2, 40, 40).requires_grad_()  # so that the result is the weights

    def dropped(*inputs):
        return attention(*inputs, dropout_p=0.25)

    torch.manual_seed(1)
    y, *gradients = with_gradients(dropped(q, k, v), (q, k))
    kept = y != 0
    assert 0.72 < kept.float().mean() < 0.78
    assert not torch.equal(kept[0], kept[1])
    assert not torch.equal(dropped(q, k, v), y)
    expected = with_gradients(attention(q, k, v) * kept / 0.75, (q, k))
    assert_close((y, *gradients), expected, rtol=1e-4, atol=1e-4)
    torch.manual_seed(1)
    again = checkpoint(dropped, q, k, v, use_reentrant=False)
    assert_equal(with_gradients(again, (q, k)), (y, *gradients))
    with pytest.raises(RuntimeError, match="second"):
        with_gradients(dropped(q, k, v), (q, k), create_graph=True)


def test_autocast_and_transforms(enabled):
    q, k, v = inputs = leaves(*[(3, 2, 2, 5, 4)] * 3)
    with torch.autocast("cpu"):
        found = attention(*inputs)
    assert_equal(found, attention(*(x.bfloat16() for x in inputs)))
    assert_close(torch.vmap(attention)(*inputs), attention(*inputs))
    each = torch.vmap(torch.func.grad(lambda *x: attention(*x).sum()))(*inputs)
    assert_close(each, torch.autograd.grad(attention(q, k, v).sum(), q)[0])


@pytest.mark.parametrize("training", [True, False])
def test_a_transformer_agrees_with_pytorch(training):
    source, target = leaves((3, 6, 16), (3, 5, 16))
    model = nn.Transformer(16, 2, 1, 1, 32, dropout=0, batch_first=True).train(training)
    padding = torch.arange(6) >= torch.tensor([[6], [4], [2]])
    masks = {"src_key_padding_mask": padding, "memory_key_padding_mask": padding}

    def results():
        with torch.set_grad_enabled(training):
            y = model(source, target, tgt_mask=model.generate_square_subsequent_mask(5), **masks)
        return with_gradients(y, [source, target, *model.parameters()]) if training else y

    expected = results()
    with samebits.torch.enable():
        assert_close(results(), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    "change",
    [
        {"key": torch.zeros(1, 2, 5, 3)},
        {"value": torch.zeros(1, 2, 6, 4)},
        {"value": torch.zeros(1, 2, 5, 4, dtype=torch.float64)},
        {"query": torch.zeros(1, 4, 5, 4)},
        {"attn_mask": torch.zeros(5, 4)},
        {"attn_mask": torch.zeros(5, 5, dtype=torch.int64)},
        {"dropout_p": 1.5},
    ],
)
def test_what_does_not_fit_is_an_error(enabled, change):
    given = dict.fromkeys(("query", "key", "value"), torch.zeros(1, 2, 5, 4))
    with pytest.raises(RuntimeError):
        attention(**given | change)
