import dis
import gc
import itertools
import math
import pickle
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import torch
from children import python
from torch.optim import lr_scheduler
from torch.optim.adam import adam

from samebits.torch import RefusedOperator, _math, _python_code, enable


def calls_c_library(code):
    steps = list(dis.get_instructions(code))
    return any(step.argrepr in ("**", "**=") for step in steps) or any(
        (step.argval == "pow" and step.opname == "LOAD_GLOBAL")
        or (
            step.argval == "math"
            and after.opname in ("LOAD_ATTR", "LOAD_METHOD")
            and after.argval not in _math.EXACT
        )
        for step, after in itertools.pairwise(steps)
    )


def test_no_function_is_left_that_calls_the_c_library(enabled):
    gc.unfreeze()
    import torch.nn.attention.flex_attention  # PyTorch itself does not import it

    prefixes = tuple(f"{package}." for package in _python_code.PACKAGES)
    modules = [module for name, module in sys.modules.items() if name.startswith(prefixes)]
    spaces = {id(vars(module)) for module in modules}
    functions = [each for each in gc.get_objects() if type(each) is types.FunctionType]
    codes = {each.__code__ for each in functions if id(each.__globals__) in spaces}
    assert len(codes) > 1000
    for code in (inner for outer in codes for inner in _python_code.codes_in(outer)):
        if {"math", "pow"} & set(code.co_names) or dis.opmap["BINARY_OP"] in code.co_code[::2]:
            assert not calls_c_library(code), code
            assert not {_python_code._MATH, "refuse"} <= set(code.co_names), code
    for module in modules:
        imported = (x for x in vars(module).values() if type(x) is types.BuiltinFunctionType)
        assert {x.__name__ for x in imported if x.__module__ == "math"} <= _math.EXACT
    assert torch.distributions.wishart._log_2 == _math.log(2)


def plain_values():
    """At these arguments, glibc's code with and without FMA gives different results."""
    return [0.9**348, 0.98**975, (1 - 0.999**482) ** 0.5, 1 + math.cos(math.pi * 31 / 105)]


def pytorchs_values():
    """It makes no optimiser, which would cost the child the import of Dynamo."""
    values = []
    for schedule, state in [
        (lr_scheduler.ExponentialLR, {"gamma": 0.9, "last_epoch": 348}),
        (lr_scheduler.StepLR, {"gamma": 0.98, "step_size": 1, "last_epoch": 975}),
        (lr_scheduler.CosineAnnealingLR, {"T_max": 105, "eta_min": 0.0, "last_epoch": 31}),
    ]:
        values += schedule._get_closed_form_lr(types.SimpleNamespace(base_lrs=[1.0], **state))
    options = {"beta1": 0.9, "beta2": 0.999, "lr": 1e-3, "weight_decay": 0, "eps": 1e-8}
    for foreach in (False, True):
        x, mean, square = torch.zeros(3, 16, dtype=torch.float64)
        grad = torch.tensor(range(1, 17), dtype=x.dtype)
        state = [mean], [square], [], [torch.tensor(481.0)]
        adam([x], [grad], *state, foreach, amsgrad=False, maximize=False, **options)
        values.append(x.tolist())
    return values


def test_the_c_librarys_code_path_changes_nothing():
    code = (
        "import test_python_math as t; print(t.plain_values()); print(t.pytorchs_values());"
        "t.enable(); print(t.pytorchs_values())"
    )
    run = python(
        "-c", code, cwd=Path(__file__).parent, GLIBC_TUNABLES="glibc.cpu.hwcaps=-FMA,-AVX2"
    )
    plain, without, under = run.stdout.splitlines()
    with enable():
        assert under == str(pytorchs_values())
    if plain == str(plain_values()):
        pytest.skip("this C library has one path here")
    assert without != str(pytorchs_values())


def test_the_users_math_and_saved_states_stay_plain():
    before = plain_values(), math.cos
    with enable():
        assert (plain_values(), math.cos) == before
        x = torch.ones(2)
        x.grad = torch.ones(2)
        optimizer = torch.optim.NAdam([x])
        scheduler = lr_scheduler.CosineAnnealingWarmRestarts(optimizer, 3, 2)
        optimizer.step()
        scheduler.step(10)
        assert type(scheduler.T_i) is int and type(optimizer.param_groups[0]["lr"]) is float
        assert b"samebits" not in pickle.dumps((optimizer, scheduler, optimizer.state_dict()))


def test_the_stand_ins_behave_as_python_does():
    for base, exponent in [(3, 40), (2, -1), (-8.0, 0.5), (np.float32(4), 0.5), (np.float64(2), 3)]:
        ours, plain = _math.power(base, exponent), base**exponent
        assert ours == plain and type(ours) is type(plain)
    for name in ("cos", "erf", "exp", "log", "sin", "lgamma"):
        assert getattr(_math, name)(0.5) == pytest.approx(
            getattr(math, name)(0.5), rel=1e-15, abs=0
        )
    assert _math.log(8, 2) == 3
    with pytest.raises(ZeroDivisionError):
        _math.power(0.0, -1)
    with pytest.raises(ValueError):
        _math.log(0)
    with pytest.raises(RefusedOperator, match="lgamma"):
        _math.lgamma(3)
