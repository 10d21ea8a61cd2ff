"""Compilers and transforms run our kernels, or are refused."""

import sys
from contextlib import ExitStack

import pytest
import torch
import torch._dynamo
from torch.autograd import forward_ad

from samebits.torch import RefusedOperator, enable
from samebits.torch._loading import when_imported

pytestmark = pytest.mark.filterwarnings("ignore")
X = torch.rand(3, 3000, generator=torch.Generator().manual_seed(2)) * 8 - 4


def formula(x):
    return (x.sin() * x.exp() + x).sum(-1)


class Formula(torch.nn.Module):
    def forward(self, x):
        return formula(x)


@pytest.fixture(scope="module")
def ours():
    with enable():
        result = formula(X)
    assert not torch.equal(result, formula(X))
    return result


def test_a_compiled_function_runs_our_kernels(ours, enabled):
    for backend in ("inductor", "aot_eager", "eager"):
        assert torch.equal(torch.compile(formula, backend=backend, fullgraph=True)(X), ours)


def test_an_earlier_compilation_is_set_aside(ours):
    compiled = torch.compile(formula, backend=lambda *_: lambda _: [None])
    assert compiled(X) is None
    with enable():
        assert torch.equal(compiled(X), ours)
    assert compiled(X) is None
    with enable(allow=["torch.compile"]):
        assert compiled(X) is None


def test_generated_code_is_refused(enabled):
    from torch._inductor.output_code import CompiledFxGraph

    aoti = torch._C._aoti
    for run in (
        CompiledFxGraph.__call__,
        aoti.AOTIModelPackageLoader.boxed_run,
        aoti.AOTIModelContainerRunnerCpu.run,
    ):
        with pytest.raises(RefusedOperator, match=r"allow=\['torch.compile'\]"):
            run(None, [X])


def test_a_module_is_noticed_when_it_is_imported(tmp_path, monkeypatch):
    (tmp_path / "imported_late.py").write_text("value = 3")
    monkeypatch.setattr(torch, "__path__", [str(tmp_path)])
    finders, values = list(sys.meta_path), []
    with ExitStack() as undo:
        when_imported(undo, "torch.imported_late", lambda module: values.append(module.value))
        assert not values
        __import__("torch.imported_late")
        with pytest.raises(ImportError, match="renamed"):
            when_imported(undo, "torch.renamed", pytest.fail)
    del sys.modules["torch.imported_late"], torch.imported_late
    assert (values, sys.meta_path) == ([3], finders)


def test_an_allowed_compiler_leaves_our_kernels_alone():
    graphs = []

    def uncompiled_part(x):
        for _ in range(2):
            torch._dynamo.graph_break()
            x = torch.linalg.matrix_exp(x)
        return x

    with enable(allow=["torch.compile"]):
        torch.compile(uncompiled_part, backend=lambda g, _: graphs.append(g) or g)(X[:, :3] / 9)
    assert all("matrix_exp" in graph.code for graph in graphs)


def test_cond_still_finds_the_gradients_of_what_its_branches_capture(enabled):
    weight = torch.tensor(2.0, requires_grad=True)
    torch.cond(X.sum() < 1e9, lambda x: x * weight, lambda x: x + weight, [X]).sum().backward()
    assert weight.grad == X.sum()


@pytest.mark.skipif(not hasattr(torch.jit, "script"), reason="a PyTorch without TorchScript")
def test_torchscript_runs_our_kernels_after_it_has_warmed_up(ours):
    programs = [formula, Formula()]
    scripted = [*map(torch.jit.script, programs), *(torch.jit.trace(each, X) for each in programs)]
    for each in scripted * 3:
        each(X)
    with enable():
        torch._C._jit_set_texpr_fuser_enabled(True)
        assert not torch._C._jit_texpr_fuser_enabled()
        assert all(torch.equal(each(X), ours) for each in scripted * 3)


def test_export(ours, enabled):
    for strict in (False, True):
        assert torch.equal(torch.export.export(Formula(), (X,), strict=strict).module()(X), ours)


def test_vmap_grad_and_forward_mode(ours, enabled):
    assert torch.equal(torch.func.vmap(formula)(X), ours)
    leaf = X.clone().requires_grad_()
    formula(leaf).sum().backward()
    assert torch.equal(torch.func.vmap(torch.func.grad(formula))(X), leaf.grad)
    with forward_ad.dual_level():
        value, slope = forward_ad.unpack_dual(forward_ad.make_dual(X, torch.ones_like(X)).sin())
    assert torch.equal(value, X.sin()) and torch.equal(slope, X.cos())


def test_autocast(enabled):
    with torch.autocast("cpu", torch.bfloat16):
        product = X @ X.T
    assert torch.equal(product, X.bfloat16() @ X.bfloat16().T)


@pytest.mark.skipif(not torch.distributed.is_available(), reason="it has the C++ class")
def test_a_method_of_a_cpp_class_is_no_script(enabled):
    assert torch.classes.c10d.ReduceOp().op() == 0
