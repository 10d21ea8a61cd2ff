import re
import sys

import pytest
import torch

import samebits
from samebits.torch import diff_traces, disable, enable


def records(path):
    """The name and digest of each."""
    return re.findall(r"\tname=(\S+).*\tdigest=(\w+)", path.read_text())


def train(trace, slope=0.1):
    with enable(trace=trace):
        torch.manual_seed(0)
        layers = torch.nn.Linear(6, 9), torch.nn.LayerNorm(9), torch.nn.LeakyReLU(slope)
        model = torch.nn.Sequential(*layers, torch.nn.Dropout(), torch.nn.Linear(9, 2))
        optimizer = torch.optim.Adam(model.parameters(), foreach=True)
        for _ in range(2):
            model(torch.randn(5, 6)).square().mean().backward()
            optimizer.step()
        return [f"{samebits.digest(each.detach().numpy()):016x}" for each in model.parameters()]


def test_diff_names_the_first_operator_at_which_runs_part(tmp_path):
    a, b, c = (tmp_path / name for name in "abc")
    weights = train(None)
    assert train(a) == train(b) == weights != train(c, slope=0.1000001)
    assert set(weights) <= {digest for _, digest in records(a)}
    assert diff_traces(a, b) is None
    assert "aten::leaky_relu" in diff_traces(a, c)
    assert str(torch.__version__).partition("+")[0] in a.read_text()


def test_records_are_the_programs_operators_whatever_the_strides(tmp_path):
    x = torch.arange(12.0).view(3, 4).t()
    with enable(trace=tmp_path / "t"):
        y = torch.logsumexp(x, 0)
        z = x * 2
    expected = {"aten::logsumexp": y, "aten::mul.Tensor": z}
    assert records(tmp_path / "t") == [
        (name, f"{samebits.digest(each.numpy()):016x}") for name, each in expected.items()
    ]


def test_unset_memory_is_not_recorded(tmp_path):
    for name, filling in ("a", 1.0), ("b", 2.0):
        with enable(trace=tmp_path / name):
            for _ in range(20):
                torch.from_numpy(torch.empty(100).numpy()).numpy().fill(filling)
                torch.empty(100).double()
                torch.empty_like(torch.empty(100)).double()
    assert len(records(tmp_path / "a")) >= 40
    assert diff_traces(tmp_path / "a", tmp_path / "b") is None


def test_an_inner_block_pauses_the_outer_trace(tmp_path):
    x = torch.tensor([1.0])
    with enable(trace=tmp_path / "outer"):
        x.exp()
        with enable(trace=tmp_path / "inner"):
            x.sin()
        with enable():
            x.cos()
            disable()
        x.log()
    assert [name for name, _ in records(tmp_path / "inner")] == ["aten::sin"]
    assert [name for name, _ in records(tmp_path / "outer")] == [
        "aten::exp",
        "aten::cos",
        "aten::log",
    ]


def test_an_exception_leaves_the_trace_unfinished(tmp_path, monkeypatch):
    def is_complete(name):
        assert [name for name, _ in records(tmp_path / name)] == ["aten::exp"]
        return (tmp_path / name).read_text().splitlines()[-1].startswith("end")

    x = torch.tensor([1.0])
    try:
        with enable(trace=tmp_path / "raised"):
            x.exp()
            raise KeyboardInterrupt
    except KeyboardInterrupt as error:
        with enable(trace=tmp_path / "in_handler"):
            x.exp()
        monkeypatch.setattr(sys, "last_value", None, raising=False)
        uncaught = error
    with enable(trace=tmp_path / "at_exit"):
        x.exp()
        sys.last_value = uncaught  # as the interpreter does before it runs exit handlers
    assert [is_complete(name) for name in ("raised", "in_handler", "at_exit")] == [0, 1, 0]


def test_each_process_has_a_file_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("RANK", "3")
    x = torch.tensor([1.0])
    with enable(trace=tmp_path / "t"):
        x.exp()
        list(
            torch.utils.data.DataLoader(
                [x, x], None, num_workers=2, collate_fn=torch.sin, multiprocessing_context="fork"
            )
        )
        x.log()
    own, *workers = sorted(tmp_path.iterdir())
    assert own.name == "t.rank3" and len(workers) == 2
    assert [name for name, _ in records(own) if name[6:] in ("exp", "sin", "log")] == [
        "aten::exp",
        "aten::log",
    ]
    assert "aten::sin" in dict(records(workers[0]))
    assert diff_traces(*workers) is None


def test_another_file_is_not_replaced(tmp_path):
    (tmp_path / "train.py").write_text("print()")
    with pytest.raises(OSError, match="other than a trace"):
        enable(trace=tmp_path / "train.py")
    assert (tmp_path / "train.py").read_text() == "print()"
