import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves

import samebits.torch

LAYERS = [
    (nn.LSTM, {}),
    (nn.LSTM, {"bias": False}),
    (nn.LSTM, {"proj_size": 3}),
    (nn.GRU, {}),
    (nn.RNN, {}),
    (nn.RNN, {"nonlinearity": "relu"}),
]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_equal(found, expected):
    assert_close(found, expected, rtol=0, atol=0)


def squares(values):
    return sum((y * y).sum() for y in tree_leaves(values))


@pytest.mark.parametrize("lengths", [None, [2, 5, 1, 5]])
@pytest.mark.parametrize(("kind", "options"), LAYERS)
def test_two_derivatives_agree_with_pytorch(kind, options, lengths):
    layer = kind(4, 6, 2, batch_first=True, bidirectional=True, **options).double()
    x, h, c = (
        torch.randn(shape, dtype=torch.float64, requires_grad=True)
        for shape in [(4, 5, 4), (4, 4, options.get("proj_size", 6)), (4, 4, 6)]
    )
    states = (h, c) if kind is nn.LSTM else h
    inputs = [x, *tree_leaves(states), *layer.parameters()]

    def results():
        given = pack_padded_sequence(x, lengths, True, enforce_sorted=False) if lengths else x
        y, last = layer(given, states)
        y = pad_packed_sequence(y)[0] if lengths else y
        loss = squares((y, last))
        slopes = torch.autograd.grad(loss, inputs, create_graph=True)
        curvatures = torch.autograd.grad(squares(slopes), inputs, retain_graph=True)
        kept = torch.autograd.grad(loss, inputs, retain_graph=True)
        return y, last, slopes, curvatures, kept, torch.autograd.grad(loss, inputs)

    expected = results()
    with samebits.torch.enable():
        assert_close(results(), expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("kind", "options"), LAYERS)
def test_a_sample_does_not_depend_on_its_batch(enabled, kind, options, dtype):
    layer = kind(300, 19, bidirectional=True, **options).to(dtype)
    x = torch.randn(6, 3, 300, dtype=dtype)
    whole = pad_packed_sequence(layer(pack_padded_sequence(x, [6, 4, 2]))[0])[0]
    assert whole.dtype == dtype
    assert_equal(layer(x)[0][:, 0], whole[:, 0])
    with torch.inference_mode():
        assert_equal(layer(x[:4, 1])[0], whole[:4, 1])


@pytest.mark.parametrize(
    ("kind", "cell_kind"), [(nn.LSTM, nn.LSTMCell), (nn.GRU, nn.GRUCell), (nn.RNN, nn.RNNCell)]
)
def test_a_cell_has_the_bits_of_its_layer(enabled, kind, cell_kind):
    layer, cell = kind(5, 20), cell_kind(5, 20)
    cell.load_state_dict({name[:-3]: value for name, value in layer.state_dict().items()})
    x = torch.randn(4, 3, 5, requires_grad=True)
    y, states = layer(x)[0], None
    for step, expected in zip(x, y, strict=True):
        states = cell(step, states)
        assert_equal(last := tree_leaves(states)[0], expected)
    assert_close(torch.autograd.grad(last.sum(), x), torch.autograd.grad(y[-1].sum(), x))


def test_dropout_between_layers_follows_the_generator(enabled):
    layer, x = nn.LSTM(4, 8, 2, dropout=0.5), torch.randn(3, 2, 4)
    with torch.random.fork_rng():
        first = layer(x)[0]
    assert_equal(layer(x)[0], first)
    assert not torch.equal(layer(x)[0], first)
    assert_equal(layer.eval()(x), layer(x))


def test_autocast_and_transforms(enabled):
    layer, x = nn.GRU(4, 8), torch.randn(3, 2, 4).bfloat16()
    with torch.autocast("cpu"):
        found = layer(x)[0]
    assert_equal(found, layer(x.float())[0].bfloat16())
    x = x.float().requires_grad_()
    expected = torch.autograd.grad(layer(x)[0].sum(), x)[0]
    assert_close(torch.func.grad(lambda x: layer(x)[0].sum())(x), expected)


@pytest.mark.parametrize(
    ("x", "h"),
    [
        (torch.zeros(2, 5), torch.zeros(2, 8)),
        (torch.zeros(2, 4), torch.zeros(3, 8)),
        (torch.zeros(2, 4), torch.zeros(2, 7)),
        (torch.zeros(2, 4), torch.zeros(2, 8, dtype=torch.float64)),
    ],
)
def test_what_does_not_fit_is_an_error(enabled, x, h):
    with pytest.raises(RuntimeError, match=r"shapes|dtype"):
        nn.GRUCell(4, 8)(x, h)
