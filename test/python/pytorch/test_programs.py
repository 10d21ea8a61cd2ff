"""The programs of examples/pytorch: they learn what plain PyTorch learns, and end on one hash."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.nn.modules.module import register_module_forward_pre_hook
from torch.optim.optimizer import register_optimizer_step_pre_hook

import samebits.torch

ROOT = Path(__file__).parents[3]
SCRIPT = str(ROOT / "examples/pytorch/programs.py")
PROGRAMS = runpy.run_path(SCRIPT)["PROGRAMS"]

# With the versions in .ci/requirements-pytorch.txt.
SMALL = {
    "mlp": "4511dab3831791f4",
    "cnn": "06d35332174839c0",
    "recurrent": "3629d942e66bf22e",
    "transformer": "d1961b685a7eaafc",
    "keras": "2ec37e4e4d92c891",
}
PRETRAINED = {
    "resnet18": "de0ee593df0d58d6",
    "distilbert": "6710b7a5c3d59213",
    "smollm2": "5f98b97a38264c07",
    "smollm2_bfloat16": "92ede6322fb9d4a5",
}
OLD_PROCESSOR = {"ATEN_CPU_CAPABILITY": "default", "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-AVX2"}


def hashes(names, threads, **environment):
    command = [sys.executable, "-m", "samebits.torch", SCRIPT, f"--threads={threads}", *names]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return dict(line.split() for line in run.stdout.splitlines())


@pytest.mark.parametrize(
    ("threads", "environment"), [(1, {}), (3, OLD_PROCESSOR | {"SAMEBITS_ISA": "avx2"})]
)
def test_one_hash(threads, environment):
    assert hashes(SMALL | PRETRAINED, threads, **environment) == SMALL | PRETRAINED


def test_one_hash_without_vectors():
    assert hashes(SMALL, 2, SAMEBITS_ISA="scalar") == SMALL


@pytest.mark.slow
def test_one_hash_of_pretrained_models_without_vectors():
    assert hashes(PRETRAINED, 2, SAMEBITS_ISA="scalar") == PRETRAINED


def test_the_manual_prints_what_it_shows():
    page = (ROOT / "docs/pytorch.md").read_text(encoding="utf-8")
    code, shown = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", page, re.DOTALL).groups()
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == shown


def without_dropout(module, _inputs):
    for name in ("p", "dropout"):
        for each in module.modules():
            if isinstance(getattr(each, name, None), float):
                setattr(each, name, 0.0)


def first_gradients(name, is_ours):
    gradients = []

    def keep(optimizer, *_):
        gradients.extend(p.grad.clone() for p in optimizer.param_groups[0]["params"])

    with samebits.torch.enable():  # which draws the weights and the data
        torch.manual_seed(0)
        step = PROGRAMS[name]("cpu").step
        if not is_ours:
            samebits.torch.disable()
        with (
            register_module_forward_pre_hook(without_dropout),
            register_optimizer_step_pre_hook(keep),
        ):
            step()
    return torch.cat([each.flatten() for each in gradients]).double()


@pytest.mark.parametrize(
    "name", ["mlp", "cnn", "recurrent", "transformer", "resnet18", "distilbert"]
)
def test_gradients_are_those_of_pytorch(name, monkeypatch):
    monkeypatch.setattr(torch, "randperm", lambda count, **_: torch.arange(count))
    ours, theirs = first_gradients(name, True), first_gradients(name, False)
    # A ReLU near 0 may fall either way: PyTorch's own ResNet is 0.7% from its float64 gradient.
    tolerance = 2e-2 if name in ("cnn", "resnet18") else 1e-3
    assert 0 < (ours - theirs).norm() < tolerance * theirs.norm()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_logits_depend_on_neither_the_batch_nor_its_padding(dtype):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "HuggingFaceTB/SmolLM2-135M"
    model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left", pad_token="<|endoftext|>")

    def logits(*prompts):
        made = model.generate(
            **tokenizer(list(prompts), padding=True, return_tensors="pt"),
            max_new_tokens=3,
            pad_token_id=0,
            output_logits=True,
            return_dict_in_generate=True,
        )
        return torch.stack(made.logits, 1)

    prompts = ["The capital of France is", "One, two, three, four, five, six, seven, eight, nine,"]
    with samebits.torch.enable():
        together = logits(*prompts)
        alone = torch.cat([logits(each) for each in prompts])
    assert torch.equal(together.view(torch.int32), alone.view(torch.int32))
    if dtype == torch.float32:
        torch.testing.assert_close(together, logits(*prompts), atol=2e-4, rtol=0)
