import functools
import os
import sys
import warnings
from datetime import timedelta

import numpy as np
import pytest
import torch
import torch.distributed as dist
from children import forked
from torch import nn
from torch.nn.parallel import DistributedDataParallel

import samebits
from samebits.torch import RefusedOperator, micro_batches

pytestmark = pytest.mark.usefixtures("enabled_for_module")


def as_rank(function, ranks, store, rank):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    torch.set_num_threads(1)
    dist.init_process_group(
        "gloo", f"file://{store}", timedelta(seconds=60), world_size=ranks, rank=rank
    )
    result = function(rank)
    dist.barrier()
    return result


def on_ranks(function, ranks, folder):
    if not dist.is_available():
        pytest.skip("this PyTorch has no torch.distributed")
    return forked(functools.partial(as_rank, function, ranks, folder / "store"), *range(ranks))


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        layers = nn.Linear(5, 7), nn.BatchNorm1d(7), nn.Tanh(), nn.Dropout(), nn.Linear(7, 1)
        self.body = nn.Sequential(*layers)
        self.sometimes = nn.Linear(5, 1, dtype=torch.bfloat16)
        self.never = nn.Linear(1, 1)

    def forward(self, x, index):
        return self.body(x) + (self.sometimes(x.bfloat16()) if index % 3 == 1 else 0)


def train(count, rank=0, wrap=lambda model: model, names_wrapper=True):
    torch.manual_seed(0)
    network, data = Network(), torch.randn(2, count, 4, 5)
    torch.manual_seed(rank)
    model = wrap(network)
    optimizer = torch.optim.SGD(model.parameters(), 0.1, weight_decay=0.1)
    for batch in data:
        optimizer.zero_grad()
        for index in micro_batches(model if names_wrapper else network, count):
            model(batch[index], index).square().mean().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
    assert network.never.weight.grad is None and network.body[1].num_batches_tracked == 2
    return {name: each.tolist() for name, each in network.state_dict().items()}


def train_each_way(rank):
    static = functools.partial(DistributedDataParallel, static_graph=True)
    return [
        train(8, rank),
        train(11, rank, static),
        train(2, rank, DistributedDataParallel, names_wrapper=False),
    ]


@pytest.fixture(scope="module")
def weights_alone(enabled_for_module):
    return [train(8), train(11), train(2)]


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_any_number_of_processes_ends_on_the_same_weights(ranks, tmp_path, weights_alone):
    assert on_ranks(train_each_way, ranks, tmp_path) == [weights_alone] * ranks


def terms(count):
    rng = samebits.Rng(count)
    scales = 2.0 ** rng.child(0).uniform_int((count, 37), -9, 9)
    return (rng.normal((count, 37)) * scales).astype(np.float32)


@pytest.mark.parametrize("count", [1, 2, 7, 12])
def test_the_gradient_grows_by_the_trees_mean(count):
    model, x = nn.Linear(37, 1, bias=False), terms(count)
    model.weight.grad = torch.ones(1, 37)
    for index in micro_batches(model, count):
        model(torch.from_numpy(x[index])).backward()
    assert np.array_equal(model.weight.grad[0], 1 + samebits.sum(x, 0) / np.float32(count))


def test_statistics_move_once_by_the_mean_of_the_micro_batches():
    model, x = nn.BatchNorm1d(3), torch.randn(5, 4, 3, generator=torch.Generator().manual_seed(0))
    for index in micro_batches(model, 5):
        model(x[index])
    torch.testing.assert_close(model.running_mean, 0.1 * x.mean((0, 1)))
    torch.testing.assert_close(model.running_var, 0.9 + 0.1 * x.var(1).mean(0))


def test_each_micro_batch_of_each_step_has_its_own_stream():
    model = nn.Linear(1, 1)

    def draws(size):
        torch.manual_seed(1)
        inside = []
        for _ in range(2):
            for _ in micro_batches(model, 3):
                inside += [torch.rand(1).item() for _ in range(size)][:1]
        return [*inside, torch.rand(1).item()]

    assert draws(1) == draws(3) and len(set(draws(1))) == 7


def test_a_loop_that_fails_changes_nothing():
    model = nn.Sequential(
        nn.BatchNorm1d(2), nn.utils.parametrizations.spectral_norm(nn.Linear(2, 2))
    )
    model[1].parametrizations.weight[0]._u.fill_(1)
    with pytest.raises(RuntimeError, match="changed the buffer"):
        for _ in micro_batches(model, 2):
            model(torch.randn(3, 2)).sum().backward()
    assert model[0].weight.grad is None and not model[0].running_mean.any()
    with pytest.raises(ValueError, match="positive"):
        next(micro_batches(model, 0))
    with pytest.raises(ValueError, match="SyncBatchNorm"):
        next(micro_batches(nn.SyncBatchNorm(2), 1))


def test_a_loop_that_is_left_early_warns_and_spoils_no_later_one():
    model, x = nn.Linear(1, 1), torch.ones(1)
    with pytest.warns(UserWarning, match="left early"):
        for piece, _ in zip([x, x], micro_batches(model, 2), strict=False):
            model(piece).backward()
    assert model.bias.grad is None

    kept = micro_batches(model, 2)
    next(kept)
    model(x).backward()
    for _ in micro_batches(model, 2):
        model(x).backward()
    with pytest.raises(RuntimeError, match="cannot nest"):
        next(kept)
    assert model.bias.grad == 1


def reduce_each_way(rank):
    x = terms(4)
    own, total = torch.from_numpy(x[rank]), samebits.sum(x, 0)
    for op, expected in ("SUM", total), ("AVG", total / 4), ("MAX", x.max(0)):
        y = own.clone()
        dist.all_reduce(y, getattr(dist.ReduceOp, op), async_op=True).wait()
        assert np.array_equal(y, expected), op
    y = own[0].bfloat16()
    dist.all_reduce(y)
    assert y == torch.from_numpy(x[:, 0]).bfloat16().float().sum().bfloat16()

    for _ in range(30):  # gloo's threads free each tensor while the next call begins
        dist.all_reduce(total_rank := torch.tensor([rank]))
        assert total_rank == 6

    model = DistributedDataParallel(nn.Linear(37, 1, bias=False))
    for _ in range(2):
        model.zero_grad()
        model(own).backward()
        assert np.array_equal(model.module.weight.grad[0], total / 4)

    with pytest.raises(RefusedOperator, match="PRODUCT"):
        dist.all_reduce(own, dist.ReduceOp.PRODUCT)
    with pytest.raises(RefusedOperator):
        dist.reduce(own, 0)
    with pytest.raises(ValueError, match="different counts"):
        next(micro_batches(model, 4 + rank))
    with (
        pytest.raises(RuntimeError, match="before its end"),
        warnings.catch_warnings(action="ignore"),
    ):
        for _ in range(2):
            for _ in micro_batches(model, 4):
                if rank == 1:
                    break
    return True


def test_all_reduce_and_plain_data_parallel_add_by_the_tree(tmp_path):
    assert all(on_ranks(reduce_each_way, 4, tmp_path))
