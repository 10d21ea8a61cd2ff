"""Every operator is ours, listed, allowed or refused."""

import functools
import itertools
from contextlib import ExitStack
from importlib.machinery import ExtensionFileLoader

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import samebits.torch
from samebits import _core
from samebits.torch import RefusedOperator, _kernels, enable

pytestmark = pytest.mark.filterwarnings("ignore")
X = torch.tensor([0.5, 1.5, 2.5, 3.5])
CUDA = torch.DispatchKeySet(torch.DispatchKey.CUDA)


def operator_named(name):
    return functools.reduce(getattr, name.split("::"), torch.ops)


def refused(name):
    return pytest.raises(RefusedOperator, match=rf"kernel of {name}\b.*allow=\['{name}'\]")


@pytest.fixture
def library():
    made = []
    yield lambda name: made.append(torch.library.Library(name, "FRAGMENT")) or made[-1]
    samebits.torch.disable()
    for each in made:
        each._destroy()


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_what_is_not_listed_is_refused_by_name(mode):
    image = X.view(1, 1, 2, 2)
    calls = {
        "aten::special_airy_ai": [X],
        "aten::choose_qparams_optimized": [X, 4, 2, 0.1, 8],
        "aten::_saturate_weight_to_fp16": [X[None].clone()],
        "aten::mkldnn_convolution": [image, image, None, [0], [1], [1], 1],
        "aten::_empty_affine_quantized": [[1]],
        "quantized::embedding_bag_byte_prepack": [X[None]],
    }
    with enable(), mode():
        for name, args in calls.items():
            with refused(name):
                operator_named(name)(*args)


def test_other_layouts_are_refused():
    square = X.view(2, 2)
    others = {
        "SparseCPU": square.to_sparse(),
        "SparseCsrCPU": square.to_sparse_csr(),
        "QuantizedCPU": torch.quantize_per_tensor(square, 0.5, 0, torch.qint8),
        "NestedTensorCPU": torch.nested.nested_tensor([X, X[:2]]),
    }
    if torch.backends.mkldnn.is_available():
        others["MkldnnCPU"] = square.to_mkldnn()
    with enable():
        for key, x in others.items():
            with pytest.raises(RefusedOperator, match=f"aten::relu for {key} tensors"):
                x.relu()
        with pytest.raises(RefusedOperator):
            torch.sparse.mm(others["SparseCPU"], square)


def test_one_name_allows_sparse_tensors():
    def trained():
        table = X.repeat(3, 1).requires_grad_()
        optimizer = torch.optim.SparseAdam([table])
        rows = torch.nn.functional.embedding(torch.tensor([2, 0, 2]), table, sparse=True)
        torch.sparse.mm(torch.eye(3).to_sparse(), rows).square().sum().backward()
        optimizer.step()
        return table

    usual = trained()
    with enable(), pytest.raises(RefusedOperator, match=r"aten::to_sparse.*=\['torch.sparse'\]"):
        trained()
    with enable(allow=["torch.sparse"]):
        torch.testing.assert_close(trained(), usual)
        with refused("aten::special_airy_ai"):
            torch.special.airy_ai(X)


KEYS = ["CPU", "CompositeExplicitAutograd", "CompositeImplicitAutograd", "Autograd", "AutogradCPU"]


@pytest.mark.parametrize("is_late", [False, True])
def test_a_new_operator_is_refused(library, is_late):
    if is_late:
        enable()
    operators = {}
    for namespace, key in itertools.product(["aten", "gate"], KEYS):
        name = f"{namespace}::novel_at_{key}"
        own = library(namespace)
        own.define(f"novel_at_{key}(Tensor x) -> Tensor")
        operators[name] = operator_named(name)
        own.impl(name, torch.clone, key)
    if not is_late:
        enable()
    for name, operator in operators.items():
        with refused(name):
            operator(X)
    samebits.torch.disable()
    assert all(torch.equal(operator(X), X) for operator in operators.values())


def register_natively(name, key):
    """As C++ does, unseen by `torch.library`."""
    native = torch._C._dispatch_library("FRAGMENT", name.partition("::")[0], "")
    if not torch._C._dispatch_has_kernel(name):
        native.define(f"{name}(Tensor x) -> Tensor")
    native.impl(name, key, lambda x, *_: x)
    return native


def test_a_native_operator_is_refused_once_it_is_looked_up(enabled):
    native = register_natively("gate::native", "CPU")
    with refused("gate::native"):
        torch.ops.gate.native(X)
    native.reset()
    del torch.ops.gate.native


@pytest.mark.parametrize("how", ["load_library", "import"])
def test_a_native_library_cannot_replace_kernels(monkeypatch, how):
    path = torch._C.__file__  # it links to PyTorch, and is loaded already
    monkeypatch.setattr(ExtensionFileLoader, "create_module", lambda *_: None)
    with enable(), ExitStack() as natives:
        for name in ("aten::neg", "aten::flip"):
            natives.callback(register_natively(name, "CPU").reset)
        if how == "import":
            ExtensionFileLoader("native", path).create_module(None)
        else:
            torch.ops.load_library(path)
        assert (-X).tolist() == [-0.5, -1.5, -2.5, -3.5]
        assert (-torch.tensor([2])).tolist() == [-2]
        with refused("aten::flip"):
            X.flip(0)


@pytest.mark.parametrize("is_late", [False, True])
def test_an_override_from_python_does_not_escape(library, is_late):
    if is_late:
        enable()
    own = library("aten")
    own.impl("neg", lambda x: x, "CPU")
    own.impl("flip", lambda x, _: x, "CPU")
    own.impl("exp", lambda x: x, "AutogradCPU")
    if not is_late:
        enable()
    assert (-X).tolist() == [-0.5, -1.5, -2.5, -3.5]
    with refused("aten::flip"):
        X.flip(0)
    with refused("aten::exp"):
        X.exp()


def test_a_custom_operator_works_on_fake_tensors_and_once_allowed():
    with enable(allow=["gate_later::allowed"]):

        def double(x: torch.Tensor) -> torch.Tensor:
            return x + x

        allowed, other = (
            torch.library.custom_op(f"gate_later::{name}", double, mutates_args=())
            for name in ("allowed", "other")
        )
        other.register_fake(torch.empty_like)
        other.register_autograd(lambda _, grad: grad + grad)
        assert allowed(X).tolist() == [1, 3, 5, 7]
        with refused("gate_later::other"):
            other(X)
        with FakeTensorMode():
            x = torch.ones(3, requires_grad=True)
            assert torch.autograd.grad(other(x).sum(), x)[0].shape == (3,)


@pytest.mark.parametrize(
    "name", ["special_airy_ai", "aten::special_airy_ai", "special_airy_ai.default"]
)
def test_allow_takes_a_family_or_an_overload(name):
    expected = torch.special.airy_ai(X)
    with enable(allow=[name]):
        assert torch.equal(torch.special.airy_ai(X), expected)
        if "." in name:
            with refused("aten::special_airy_ai"):
                torch.special.airy_ai(X, out=torch.empty(4))


@pytest.mark.parametrize("name", ["airy", "aten::airy", "add.Tensr", "quantized::airy", ""])
def test_an_unknown_name_is_an_error(name):
    with pytest.raises(ValueError, match="no such operator"):
        enable(allow=[name])
    assert not samebits.torch.is_enabled()


def test_allowing_one_of_ours_only_frees_the_arguments_that_it_refuses():
    x = torch.rand(10_000, generator=torch.Generator().manual_seed(1)) - 0.5
    z = torch.complex(x, x)
    usual = z.cumsum(0)
    with enable():
        ours = x.cumsum(0)
        with refused("aten::cumsum"):
            z.cumsum(0)
    with enable(allow=["cumsum"]):
        assert torch.equal(x.cumsum(0), ours)
        assert torch.equal(z.cumsum(0), usual)
    assert not torch.equal(x.cumsum(0), ours)


def test_an_allowed_kernel_that_keeps_the_gil_has_no_threads_to_wait_for_it(monkeypatch):
    def refusing(*_):
        raise _core.Unsupported("this test")

    name = "_ctc_loss_backward"  # it calls `fill_`
    logs = torch.full((3, 2, 2), 0.5).log()
    given = [logs, torch.ones(2, 1, dtype=torch.int64), [2, 2], [1, 1]]
    args = [torch.ones(2), *given, *torch.ops.aten._ctc_loss(*given), 0]
    expected = torch.ops.aten._ctc_loss_backward(*args)
    seen = set()
    forms = {
        name: refusing,
        "fill_.Scalar": lambda *_: seen.add(torch.get_num_threads()) or NotImplemented,
    }
    monkeypatch.setattr(_kernels, "all_forms", lambda _: forms)
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with enable(allow=[name]):
            found = torch.ops.aten._ctc_loss_backward(*args)
        assert (seen, torch.get_num_threads()) == ({1}, 2)
    finally:
        torch.set_num_threads(threads)
    assert torch.equal(found, expected)


def test_autocast_does_not_narrow_the_steps_of_an_adapter(monkeypatch):
    monkeypatch.setattr(_kernels, "all_forms", lambda _: {"neg": lambda x: x @ x})
    with enable(allow=["mm"]), torch.autocast("cpu", torch.bfloat16):
        square = X.view(2, 2)
        assert square.neg().dtype == torch.float32 and torch.is_autocast_enabled("cpu")


def test_numbers_keep_their_rank_in_pytorchs_kernels():
    def results():
        small = torch.tensor(200, dtype=torch.uint8)
        found = [small + 100, small * -1, 3 - small, small.bool() + 1, small.char() + 2**40]
        return [(y.dtype, y.item()) for y in found]

    expected = results()
    with enable():
        assert results() == expected


@pytest.mark.parametrize("has_side", [False, True])
def test_the_cuda_key(monkeypatch, has_side):
    """Tensors on the CPU are sent to that key, where stand-ins for PyTorch's kernels wait."""
    monkeypatch.setattr(torch._C, "_has_cuda", True)
    monkeypatch.setattr(_core, "has_cuda", has_side)
    natives = [register_natively(f"aten::{name}", "CUDA") for name in ("neg", "_foreach_neg")]
    try:
        with enable():
            aten = torch.ops.aten
            assert torch.equal(aten._foreach_neg.default.redispatch(CUDA, [X])[0], -X)
            if has_side:
                assert torch.equal(aten.neg.default.redispatch(CUDA, X), -X)
            else:
                with pytest.raises(RefusedOperator, match="aten::neg for CUDA tensors"):
                    aten.neg.default.redispatch(CUDA, X)
    finally:
        for native in natives:
            native.reset()


def test_an_observer_sees_each_kernel_that_writes_values():
    seen = []

    def observe(name, kernel):
        return lambda *args, **kwargs: seen.append(name) or kernel(*args, **kwargs)

    with ExitStack() as undo:
        _kernels.install(undo, frozenset(["aten::special_airy_ai"]), observe)
        torch.special.airy_ai((X + X).flip(0).view(2, 2))
    assert seen == ["aten::add.Tensor", "aten::flip", "aten::special_airy_ai"]


def test_disable_restores_the_dispatcher():
    def state():
        names = [
            "add.Tensor",
            "relu",
            "linear",
            "special_airy_ai",
            "to_sparse",
            "sparse_coo_tensor.size",
        ]
        tables = [torch._C._dispatch_dump_table(f"aten::{name}") for name in names]
        return tables, torch._ops._get_packet, torch.library.Library.impl, torch.ops.load_library

    before = state()
    with enable():
        assert state() != before
    assert state() == before
