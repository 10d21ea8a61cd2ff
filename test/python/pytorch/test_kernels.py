"""What passes the gate, and what the program's settings may not do to a kernel."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils.checkpoint import checkpoint

from samebits.torch import RefusedOperator

pytestmark = pytest.mark.usefixtures("enabled_for_module")
X = torch.tensor([0.5, 1.5, 2.5, 3.5])


def test_a_sparse_embedding_is_refused():
    loss = torch.nn.Embedding(3, 2, sparse=True)(torch.tensor([1])).sum()
    with pytest.raises(RefusedOperator, match="aten::embedding_sparse_backward"):
        loss.backward()


@pytest.mark.filterwarnings("ignore:Sparse invariant")
def test_tensors_without_values_pass():
    assert torch.special.airy_ai(X.to("meta")).shape == X.shape
    assert torch.sparse_coo_tensor(size=(5,), device="meta").shape == (5,)
    with FakeTensorMode():
        assert (2 ** torch.special.airy_ai(torch.ones(3)) + 1).shape == (3,)


def test_the_profiler_passes():
    with torch.profiler.record_function("step"):
        assert (X + X).tolist() == [1, 3, 5, 7]


def test_cat_converts_nan_as_a_cast_does():
    nans = torch.full((64,), torch.nan)
    out = torch.cat([nans, nans], out=torch.empty(0, dtype=torch.bfloat16))
    assert out.view(torch.int16).tolist() == nans.bfloat16().view(torch.int16).tolist() * 2


def test_the_gradient_of_a_numbers_power_takes_our_logarithm():
    for power in (torch.pow, lambda base, x: torch._foreach_pow(base, [x])[0]):
        x = torch.zeros(1, dtype=torch.float64, requires_grad=True)
        power(0.3, x).backward()
        assert x.grad.item() == torch.tensor(0.3, dtype=torch.float64).log().item()
        assert power(0.3, x).grad_fn.name() == "PowBackward1"
    assert (2 ** torch.tensor(3)).item() == 8
    assert (2 ** torch.tensor(3.0, dtype=torch.half, requires_grad=True)).dtype == torch.half


def test_a_subclass_does_not_see_the_steps_of_a_kernel():
    seen = []

    class Watched(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, *rest, **more):
            seen.append(function)
            return super().__torch_function__(function, *rest, **more)

    x = X.view(2, 2).as_subclass(Watched).requires_grad_()
    loss = torch.layer_norm(x, [2]).as_subclass(torch.Tensor).sum()
    seen.clear()
    loss.backward()
    assert not seen and type(x + 1) is Watched


@pytest.mark.parametrize("is_reentrant", [False, True])
def test_a_checkpoint_repeats_the_draws(is_reentrant):
    layer = torch.nn.TransformerEncoderLayer(4, 2, 8, dropout=0.5)

    def gradient_and_draw(run):
        torch.manual_seed(0)
        x = torch.randn(5, 2, 4, requires_grad=True)
        (run(x) * X).sum().backward()
        return x.grad.tolist(), torch.rand(1).item()

    expected = gradient_and_draw(layer)
    assert gradient_and_draw(lambda x: checkpoint(layer, x, use_reentrant=is_reentrant)) == expected
