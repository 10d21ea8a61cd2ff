"""Compares our kernels with PyTorch's, on the samples of PyTorch's own `op_db`.

python opinfo.py [--dtype float32,bfloat16] [--forms] [--samples N] [PATTERN]
"""

import argparse
import dataclasses
import itertools
import re
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.opinfo.core import SampleInput
from torch.utils._pytree import tree_leaves, tree_map_only

import samebits.torch

# Their values are unset, or drawn: only shapes and types can agree.
UNSET = re.compile(r"(new_)?empty.*|resize_.*")
DRAWN = re.compile(
    r"bernoulli|cauchy|exponential|geometric|log_normal|multinomial|normal.*|rand.*|uniform"
    r"|.*dropout.*|.*rrelu|.*fractional_max_pool.*|.*_lowrank"
)


@dataclasses.dataclass
class Verdict:
    kind: str  # agrees, runs (values cannot agree), refused, wrong or untested
    detail: str = ""


def name_of(entry):
    return entry.name + (entry.variant_test_name and "." + entry.variant_test_name)


def tensors_in(values):
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


def copied(sample, change=lambda x: x):
    """New leaves with the same strides and offsets."""

    def copy(x):
        if x.layout != torch.strided or x.is_conj() or x.is_neg():
            return x.detach().clone().requires_grad_(x.requires_grad)
        storage = x.untyped_storage().clone()
        twin = torch.empty(0, dtype=x.dtype).set_(storage, x.storage_offset(), x.shape, x.stride())
        return change(twin).requires_grad_(x.requires_grad)

    first, args, kwargs = tree_map_only(
        torch.Tensor, copy, (sample.input, sample.args, sample.kwargs)
    )
    return SampleInput(first, args=args, kwargs=kwargs)


def call(function, sample, **more):
    return function(sample.input, *sample.args, **sample.kwargs, **more)


def with_gradients(entry, sample, after):
    results = call(entry.op, sample)
    leaves = [x for x in tensors_in((sample.input, sample.args, sample.kwargs)) if x.requires_grad]
    outs = [y for y in tensors_in(after(results)) if y.requires_grad] if leaves else []
    if not outs:
        return results
    weights = [
        torch.tensor([(i * 37 % 23 - 9) / 8 for i in range(y.numel())], dtype=y.dtype).view(y.shape)
        for y in outs
    ]
    return results, torch.autograd.grad(outs, leaves, weights, allow_unused=True)


def into_out(entry, sample):
    with torch.no_grad():
        out = tree_map_only(torch.Tensor, lambda y: y.new_empty(0), call(entry.op, sample))
        call(entry.op, sample, out=tuple(out) if isinstance(out, tuple) else out)
    return out


def in_place(entry, sample):
    with torch.no_grad():
        call(entry.inplace_variant, sample)
    return sample.input


def trials(entry, dtype, forms, most):
    """Pairs of a description and a function without arguments."""
    differentiable = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cpu")
    samples = list(
        entry.sample_inputs("cpu", dtype, requires_grad=differentiable and dtype.is_floating_point)
    )
    for sample in samples[:: -(-len(samples) // most) or 1]:
        after = sample.output_process_fn_grad
        yield sample, "", lambda s, after=after: with_gradients(entry, s, after)
        if forms:
            yield sample.noncontiguous(), "strided", lambda s, a=after: with_gradients(entry, s, a)
            if entry.supports_out:
                yield sample, "out=", lambda s: into_out(entry, s)
            if entry.inplace_variant:
                yield sample, "in place", lambda s: in_place(entry, s)


def distance(a, b):
    return (a.double() - b.double()).nan_to_num(0, 0, 0).abs().max() if a.numel() else 0


def check(found, expected, precise):
    """Within PyTorch's default tolerances, or no further from `precise()` than twice PyTorch."""
    for place, (ours, theirs) in enumerate(
        zip(tree_leaves(found), tree_leaves(expected), strict=True)
    ):
        if not isinstance(theirs, torch.Tensor | float | complex):
            assert ours == theirs, f"result {place}: {ours} is not {theirs}"
            continue
        try:
            torch.testing.assert_close(ours, theirs, equal_nan=True)
        except AssertionError as error:
            if not (
                isinstance(theirs, torch.Tensor)
                and theirs.is_floating_point()
                and (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
                and torch.equal(ours.isfinite(), theirs.isfinite())
                and torch.equal(ours.isnan(), theirs.isnan())
                and distance(ours, truth := tree_leaves(precise())[place])
                <= 2 * distance(theirs, truth)
            ):
                raise AssertionError(f"result {place}: {error}") from None


def in_double(x):
    return x.double() if x.is_floating_point() else x


def compare(entry, dtype=torch.float32, forms=False, most=10**6):
    if dtype not in entry.supported_dtypes("cpu"):
        return Verdict("untested")
    cases = []
    for sample, form, run in trials(entry, dtype, forms, most):
        try:
            cases.append((sample, form, run, run(copied(sample)), copied(sample)))
        except (RuntimeError, TypeError, ValueError, IndexError):
            continue  # PyTorch itself does not take it
    found, refused = [], None
    with samebits.torch.enable():
        for sample, form, run, _, own in cases:
            try:
                found.append(run(own))
            except samebits.torch.RefusedOperator as error:
                found.append(refused := error)
            except Exception as error:
                return Verdict("wrong", f"{form} raises {error!r} for {sample.summary()}")
    is_compared = not (UNSET.fullmatch(name_of(entry)) or DRAWN.fullmatch(name_of(entry)))
    for (sample, form, run, expected, _), ours in zip(cases, found, strict=True):
        if isinstance(ours, Exception):
            continue
        try:
            if is_compared and not sample.kwargs.get("dropout_p"):
                check(ours, expected, lambda s=sample, run=run: run(copied(s, in_double)))
            else:
                looks = [[(y.shape, y.dtype) for y in tensors_in(x)] for x in (ours, expected)]
                assert looks[0] == looks[1], looks
        except AssertionError as error:
            return Verdict("wrong", f"{form} {error} for {sample.summary()}")
    if refused:
        return Verdict("refused", str(refused).partition(". ")[0])
    return Verdict("untested" if not cases else "agrees" if is_compared else "runs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default=".*")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--forms", action="store_true", help="also strided, out= and in place")
    parser.add_argument("--samples", type=int, default=10**6, help="at most, for each entry")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    kinds = []
    for entry, dtype in itertools.product(op_db, options.dtype.split(",")):
        if re.fullmatch(options.pattern, name_of(entry)):
            verdict = compare(entry, getattr(torch, dtype), options.forms, options.samples)
            kinds.append(verdict.kind)
            if verdict.detail:
                print(verdict.kind, name_of(entry), dtype, " ".join(verdict.detail.split())[:600])
    print({kind: kinds.count(kind) for kind in sorted(set(kinds))})


if __name__ == "__main__":
    main()
