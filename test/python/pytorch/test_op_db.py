"""All entries of PyTorch's `op_db`. opinfo.py says how they are judged."""

import os
import subprocess
import sys
from collections import Counter

import opinfo
import pytest
import torch

pytestmark = pytest.mark.filterwarnings("ignore")


def kinds_of(dtype, **options):
    verdicts = dict(opinfo.verdicts(opinfo.op_db, dtype, **options))
    assert {name: each.detail for name, each in verdicts.items() if each.kind == "wrong"} == {}
    return Counter(each.kind for each in verdicts.values())


def test_float32_agrees():
    assert kinds_of(torch.float32, most=12)["agrees"] >= 450


@pytest.mark.slow
def test_float32_agrees_on_all_samples():
    assert kinds_of(torch.float32)["agrees"] >= 450


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16", "float16", "int64", "bool"])
def test_no_form_is_wrong(dtype):
    assert kinds_of(getattr(torch, dtype), forms=True, most=3)["agrees"] >= 250


@pytest.mark.slow
def test_no_listed_operator_follows_the_processor():
    def hashes(**environment):
        command = [sys.executable, opinfo.__file__, "--hashes", "--samples=6"]
        return subprocess.check_output(command, env=os.environ | environment).splitlines()

    old_processor = hashes(
        ATEN_CPU_CAPABILITY="default",
        GLIBC_TUNABLES="glibc.cpu.hwcaps=-FMA,-AVX2",
        SAMEBITS_ISA="scalar",
    )
    assert old_processor == hashes()
