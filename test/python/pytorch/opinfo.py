"""Compares our kernels with PyTorch's, on the samples of PyTorch's own `op_db`.

python opinfo.py [--dtype float32,bfloat16] [--forms] [--samples N] [--hashes] [NAMES]
"""

import argparse
import contextlib
import dataclasses
import hashlib
import re
import warnings

import torch
from torch.testing._internal.common_device_type import precisionOverride, toleranceOverride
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
# Their vectors have arbitrary signs, which the samples' own function of the results removes.
SIGNED = re.compile(r"(linalg\.)?svd|linalg\.eigh")
# PyTorch leaves the order of equal elements open, and only samples of wide reals have none.
TIED = re.compile(r"argsort|kthvalue|mode|msort|sort|topk")
# PyTorch's own 16-bit results are noise, or overflow on the way, so its double ones stand in.
FAULTY = re.compile(r"matrix_exp|nn\.functional\.soft_margin_loss")


@dataclasses.dataclass
class Verdict:
    """
    agrees:   within PyTorch's tolerances for the entry
    accurate: further from PyTorch, as another order of a sum can be, but about as near to the
              double result: within twice PyTorch's error, or four roundings of the largest element
    runs:     with the right shapes and types, where values cannot agree
    or else refused, wrong or untested
    """

    kind: str
    detail: str = ""


def name_of(entry):
    return entry.name + (entry.variant_test_name and "." + entry.variant_test_name)


def is_supported(entry, dtype):
    return dtype in entry.supported_dtypes("cpu") and not entry.name.startswith("jiterator")


def tensors_in(values):
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


def arguments_of(sample):
    return tensors_in((sample.input, sample.args, sample.kwargs))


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


def comparable(entry, results, after):
    return after(results) if SIGNED.fullmatch(name_of(entry)) else results


def with_gradients(entry, sample, after):
    results = call(entry.op, sample)
    leaves = [x for x in arguments_of(sample) if x.requires_grad]
    outs = [y for y in tensors_in(after(results)) if y.requires_grad] if leaves else []
    results = comparable(entry, results, after)
    if not outs:
        return results
    weights = [
        torch.tensor([(i * 37 % 23 - 9) / 8 for i in range(y.numel())], dtype=y.dtype).view(y.shape)
        for y in outs
    ]
    return results, torch.autograd.grad(outs, leaves, weights, allow_unused=True)


def into_out(entry, sample, after):
    with torch.no_grad():
        out = tree_map_only(torch.Tensor, lambda y: y.new_empty(0), call(entry.op, sample))
        call(entry.op, sample, out=tuple(out) if isinstance(out, tuple) else out)
    return comparable(entry, out, after)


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
        if forms and all(x.layout == torch.strided for x in arguments_of(sample)):
            yield sample.noncontiguous(), "strided", lambda s, a=after: with_gradients(entry, s, a)
            if entry.supports_out:
                yield sample, "out=", lambda s, after=after: into_out(entry, s, after)
            if entry.inplace_variant:
                yield sample, "in place", lambda s: in_place(entry, s)


def distance(a, b):
    return (a.double() - b.double()).nan_to_num(0, 0, 0).abs().max() if a.numel() else 0


def rounding_of(x):
    return torch.finfo(x.dtype).eps * distance(x, torch.zeros_like(x))


def tolerances(entry, dtype):
    """What the entry allows on the CPU, where PyTorch's own tests compare two ways to a result."""
    rtol, atol = torch.testing._comparison.default_tolerances(dtype)
    for info in entry.decorators:
        if getattr(info, "device_type", None) not in (None, "cpu"):
            continue
        for each in getattr(info, "decorators", [info]):
            if isinstance(each, toleranceOverride) and dtype in each.d:
                rtol, atol = max(rtol, each.d[dtype].rtol), max(atol, each.d[dtype].atol)
            elif isinstance(each, precisionOverride):
                atol = max(atol, each.d.get(dtype, 0))
    return {"rtol": rtol, "atol": atol}


def agrees(entry, found, expected, precise):
    """False if it is only accurate, beside `precise()`. It raises an AssertionError if wrong."""
    is_close = True
    pairs = zip(tree_leaves(found), tree_leaves(expected), strict=True)
    for place, (ours, theirs) in enumerate(pairs):
        if not isinstance(theirs, torch.Tensor | float | complex):
            assert ours == theirs, f"result {place}: {ours} is not {theirs}"
            continue
        ours, theirs = torch.as_tensor(ours), torch.as_tensor(theirs)
        try:
            torch.testing.assert_close(
                ours, theirs, equal_nan=True, **tolerances(entry, theirs.dtype)
            )
        except AssertionError as error:
            is_close = False
            if not (
                theirs.is_floating_point()
                and (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
                and torch.equal(ours.isfinite(), theirs.isfinite())
                and torch.equal(ours.isnan(), theirs.isnan())
                and distance(ours, truth := tree_leaves(precise())[place])
                <= max(2 * distance(theirs, truth), 4 * rounding_of(theirs))
            ):
                raise AssertionError(f"result {place}: {error}") from None
    return is_close


def drops_out(entry, sample):
    if entry.name.endswith("multi_head_attention_forward"):
        return sample.args[9] != 0
    return sample.kwargs.get("dropout_p", 0) != 0


def in_double(x):
    return x.double() if x.is_floating_point() else x


def cases_of(entry, dtype, forms, most):
    """The trials that PyTorch takes, each with its result and a fresh copy of the sample."""
    may_tie = TIED.fullmatch(entry.name) and dtype not in (torch.float32, torch.float64)
    if may_tie or not is_supported(entry, dtype):
        return []
    cases = []
    for sample, form, run in trials(entry, dtype, forms, most):
        with contextlib.suppress(RuntimeError, TypeError, ValueError, IndexError):
            expected = run(copied(sample))
            if FAULTY.fullmatch(entry.name) and dtype.itemsize == 2:
                precise = run(copied(sample, in_double))
                expected = tree_map_only(torch.Tensor, lambda y: y.to(dtype), precise)
            cases.append((sample, form, run, expected, copied(sample)))
    return cases


def outcome(run, sample):
    try:
        return run(sample)
    except Exception as error:
        return error


def judge(entry, cases, found):
    refused = None
    is_compared = not (UNSET.fullmatch(name_of(entry)) or DRAWN.fullmatch(name_of(entry)))
    kind = "untested" if not cases else "agrees" if is_compared else "runs"
    for (sample, form, run, expected, _), ours in zip(cases, found, strict=True):
        if isinstance(ours, samebits.torch.RefusedOperator):
            refused = ours
            continue
        if isinstance(ours, Exception):
            return Verdict("wrong", f"{form} raises {ours!r} for {sample.summary()}")
        try:
            if is_compared and not drops_out(entry, sample):
                if not agrees(
                    entry, ours, expected, lambda s=sample, f=run: f(copied(s, in_double))
                ):
                    kind = "accurate"
            else:
                looks = [[(y.shape, y.dtype) for y in tensors_in(x)] for x in (ours, expected)]
                assert looks[0] == looks[1], looks
        except AssertionError as error:
            return Verdict("wrong", f"{form} {error} for {sample.summary()}")
    if refused:
        return Verdict("refused", str(refused).partition(". ")[0])
    return Verdict(kind)


def verdicts(entries, dtype=torch.float32, forms=False, most=10**6):
    """Pairs of a name and a verdict. Entries share an `enable()`, which takes longer than most."""
    for first in range(0, len(entries), 32):
        batch = entries[first : first + 32]
        cases = [cases_of(entry, dtype, forms, most) for entry in batch]
        with samebits.torch.enable():
            found = [[outcome(run, own) for _, _, run, _, own in each] for each in cases]
        yield from zip(map(name_of, batch), map(judge, batch, cases, found), strict=True)


def hash_of(entry, dtype=torch.float32, most=10**6):
    """Of the results and gradients. Under `enable()`, our kernels make the samples too."""
    hashed = hashlib.sha256()
    if UNSET.fullmatch(name_of(entry)) or not is_supported(entry, dtype):
        return "-"
    try:
        for sample, _, run in trials(entry, dtype, False, most):
            for y in tensors_in(run(sample)):
                y = y.detach().resolve_conj().resolve_neg().flatten()
                hashed.update(y.new_empty(y.shape).copy_(y).view(torch.uint8).numpy())
    except samebits.torch.RefusedOperator:
        hashed.update(b"refused")
    return hashed.hexdigest()[:16]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default=".*")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--forms", action="store_true", help="also strided, out= and in place")
    parser.add_argument("--samples", type=int, default=10**6, help="at most, for each entry")
    parser.add_argument("--hashes", action="store_true", help="to compare between machines")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    kinds = []
    entries = [entry for entry in op_db if re.fullmatch(options.pattern, name_of(entry))]
    for label in options.dtype.split(","):
        dtype = getattr(torch, label)
        if options.hashes:
            with samebits.torch.enable():
                for entry in entries:
                    print(name_of(entry), label, hash_of(entry, dtype, options.samples))
            continue
        for name, verdict in verdicts(entries, dtype, options.forms, options.samples):
            kinds.append(verdict.kind)
            if verdict.detail or verdict.kind == "accurate":
                print(verdict.kind, name, label, " ".join(verdict.detail.split())[:600])
    print({kind: kinds.count(kind) for kind in sorted(set(kinds))})


if __name__ == "__main__":
    main()
