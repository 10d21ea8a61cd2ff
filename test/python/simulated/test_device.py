"""The extension's kernels for CUDA tensors give the host's bits. See simulated_gpu.py."""

import itertools
import sys
from pathlib import Path

import pytest
import torch
from simulated_gpu import CPU, CUDA, Gpu, simulated_gpu
from torch import nn
from torch.nn import functional
from torch.utils._pytree import tree_leaves

import samebits.torch
from samebits._core import casts, elements

sys.path.append(str(Path(__file__).parents[1] / "pytorch"))
import opinfo

REALS = (torch.float32, torch.float64, torch.bfloat16, torch.float16)

# Of `op_db`, without the prefix `nn.functional.`. They reach the bindings that have no test below.
ENTRIES = """
    addmm bmm mv dot scaled_dot_product_attention linalg.qr linalg.cholesky linalg.solve_triangular
    sum mean prod var amax amin argmax argmin max.reduction_with_dim linalg.vector_norm logsumexp
    cumsum cumprod cummax cummin sort topk index_add index_put scatter scatter_add embedding histc
    conv1d conv2d conv3d conv_transpose2d adaptive_max_pool2d avg_pool2d adaptive_avg_pool2d
    softmax log_softmax layer_norm group_norm rms_norm batch_norm nll_loss cross_entropy mse_loss
    huber_loss binary_cross_entropy binary_cross_entropy_with_logits interpolate.nearest
    interpolate.bilinear interpolate.bicubic grid_sample pad.reflect
    elu softplus hardswish mish addcdiv remainder logaddexp erfinv lgamma digamma
    uniform normal exponential randint bernoulli multinomial dropout
"""
BY_NAME = {opinfo.name_of(each).removeprefix("nn.functional."): each for each in opinfo.op_db}


def bits_of(results):
    return [
        (x.dtype, x.shape, x.detach().contiguous().flatten().view(torch.uint8).numpy().tobytes())
        if isinstance(x, torch.Tensor)
        else x
        for x in tree_leaves(results)
    ]


def compare(run):
    """Whether a kernel ran."""
    before = Gpu.calls
    with samebits.torch.enable():
        torch.manual_seed(1)
        expected = bits_of(run())
        assert Gpu.calls == before
        with simulated_gpu():
            torch.manual_seed(1)
            found = bits_of(run())
    assert len(found) == len(expected)
    assert [i for i, each in enumerate(found) if each != expected[i]] == []
    return Gpu.calls != before


def awkward(dtype):
    """Three strided operands, with every triple of the special values."""
    special = torch.tensor([0.0, -0.0, 1, -2.5, 1e-40, torch.inf, torch.nan], dtype=torch.float64)
    spread = torch.randn(200, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(2))
    return torch.cat([torch.cartesian_prod(special, special, special), spread**3]).to(dtype).T


@pytest.mark.parametrize(
    "name", [name for name, f in vars(elements).items() if callable(f) and name != "evaluate"]
)
def test_element_wise_binding(name):
    function = getattr(elements, name)
    arity = function.__wrapped__.__nb_signature__[0][0].count("object, ")
    operands = [awkward(dtype)[:arity] for dtype in REALS]
    with_number = [(*each[:-1], 0.3) for each in operands if arity > 1]
    with_double = [(*each[:-1], torch.tensor(0.3).double()) for each in operands if arity > 1]
    assert compare(lambda: [function(*each) for each in operands + with_number + with_double])


def test_casts():
    integers = (torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
    inputs = [awkward(each)[2] for each in REALS]
    inputs += [torch.arange(-300, 300).pow(7).to(each) for each in integers]
    assert compare(lambda: [x.to(each) for x in inputs for each in REALS + integers])


@pytest.mark.parametrize("name", ENTRIES.split())
def test_operator(name):
    entry = BY_NAME[name]
    cases = [
        (sample, run)
        for dtype, most in zip(REALS, (8, 2, 2, 1), strict=True)
        if dtype in entry.supported_dtypes("cpu")
        for sample, _, run in opinfo.trials(entry, dtype, False, most)
    ]
    assert compare(lambda: [run(opinfo.copied(sample)) for sample, run in cases])


def test_other_draws():
    def draws():
        shapes = torch.rand(20, 5) * 30 + 0.1
        return [
            each(shapes) for each in (torch._standard_gamma, torch._sample_dirichlet, torch.poisson)
        ], torch.randperm(300)

    assert compare(draws)


def test_fused_adam():
    starts = awkward(torch.float32)[:2, -200:].contiguous()

    def update():
        weight = nn.Parameter(starts[0].clone())
        weight.grad = starts[1].clone()
        optimizer = torch.optim.AdamW([weight], fused=True)
        optimizer.step()
        optimizer.step()
        return weight

    assert compare(update)


def convolutional():
    model = nn.Sequential(
        *(nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(4, 4, 3, groups=2), nn.GroupNorm(2, 4), nn.SiLU(), nn.AvgPool2d(2)),
        *(nn.Flatten(), nn.Dropout(0.2), nn.Linear(4, 5)),
    )
    return model, lambda: model(torch.rand(6, 2, 8, 8)), torch.optim.SGD


def recurrent():
    model = table, lstm, gru = nn.ModuleList([nn.Embedding(9, 4), nn.LSTM(4, 8), nn.GRU(8, 5)])
    nn.init.orthogonal_(lstm.weight_hh_l0)
    return model, lambda: gru(lstm(table(torch.randint(9, (3, 6))))[0])[0][-1], torch.optim.RMSprop


def transformer():
    layer = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True)
    model = nn.Sequential(nn.Embedding(9, 8), layer, nn.Linear(8, 5))
    return model, lambda: model(torch.randint(9, (2, 3))).flatten(0, 1), torch.optim.AdamW


@pytest.mark.parametrize("network", [convolutional, recurrent, transformer])
def test_training(network):
    def train():
        model, logits, make_optimizer = network()
        optimizer = make_optimizer(model.parameters(), 0.05)
        for _ in range(3):
            optimizer.zero_grad()
            functional.cross_entropy(logits(), torch.randint(5, (6,))).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
        assert all(each.isfinite().all() and each.grad.any() for each in model.parameters())
        return list(model.state_dict().values())

    assert compare(train)


@pytest.fixture
def gpu():
    with samebits.torch.enable(), simulated_gpu() as device:
        yield device


def test_host_tensor_without_axes_counts_as_a_number(gpu):
    x, number = torch.tensor([1.0, 4.0]), gpu.place(torch.tensor(2.0), CPU)
    assert (x - number).tolist() == [-1, 2]
    assert (number - x).tolist() == [1, -2]


@pytest.mark.parametrize("call", [torch.add, torch.mm, casts.convert])
def test_tensors_on_two_devices_are_refused(gpu, call):
    x = torch.ones(2, 2)
    for operands in itertools.permutations([x, gpu.place(torch.ones(2, 2), CPU)]):
        with pytest.raises(RuntimeError, match="on the same device, but found one on cpu"):
            call(*operands)
    with pytest.raises(RuntimeError, match="found one on cuda:1 and one on cuda:0"):
        call(x, gpu.place(torch.ones(2, 2), CUDA, 1))


def test_bad_index_is_raised_by_its_own_call(gpu):
    x, values = torch.zeros(3), torch.ones(2)
    with pytest.raises((RuntimeError, IndexError), match="7"):
        x.index_add_(0, torch.tensor([1, 7]), values)
    assert x.index_add_(0, torch.tensor([1, 1]), values).tolist() == [0, 2, 0]


def test_scratch_memory_is_pytorchs(gpu, monkeypatch):
    def exhausted(x, *args, dtype=None, **kwargs):
        if dtype == torch.uint8:
            raise torch.OutOfMemoryError
        return torch._C.TensorBase.new_empty(x, *args, dtype=dtype, **kwargs)

    x = torch.ones(100_000)
    with monkeypatch.context() as patched, pytest.raises(torch.OutOfMemoryError):
        patched.setattr(torch.Tensor, "new_empty", exhausted, raising=False)
        x.sum()
    assert x.sum().item() == 100_000


def test_every_binding_has_run(unused_bindings):
    assert [name for name in sorted(unused_bindings) if not name.endswith("_shape")] == []
