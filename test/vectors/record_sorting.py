"""Writes torch_sort.txt and transformers_filters.txt, for test/sorting."""

import pathlib

import numpy as np
import torch
import transformers
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

HERE = pathlib.Path(__file__).parent


def dice(count, seed):
    x = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> 31)


def array(values):
    return " ".join([str(len(values)), *(f"{value:x}" for value in values)])


def orders():
    yield f"# PyTorch {torch.__version__}, by record_sorting.py: argsort with stable=True."
    yield "# type keys:ARRAY ascending:ARRAY descending:ARRAY"
    for name, width, infinity in (
        ("float32", 32, 0x7F800000),
        ("bfloat16", 16, 0x7F80),
        ("int64", 64, 5),
    ):
        sign = 1 << width - 1
        edges = [0, 1, infinity - 1, infinity, infinity + 1, sign - 1]
        bits = [edges[int(x) % 6] | int(x) & sign for x in dice(30, width)]
        stored = np.array(bits, dtype=f"uint{width}").view(f"int{width}")
        keys = torch.from_numpy(stored).view(getattr(torch, name))
        both = [keys.argsort(stable=True, descending=way).tolist() for way in (False, True)]
        yield " ".join([name, array(bits), *map(array, both)])


def kept(vocabulary, seed, temperature, top_k, top_p):
    sums = (dice(4 * vocabulary, seed) >> 42).reshape(-1, 4).sum(axis=1)
    logits = torch.from_numpy(sums * 2.0**-19 - 16) if seed else torch.zeros(vocabulary)
    logits[8] = -np.inf
    logits = TemperatureLogitsWarper(temperature)(None, logits[None])
    if top_k:
        logits = TopKLogitsWarper(top_k)(None, logits)
    count = TopPLogitsWarper(top_p)(None, logits).isfinite().sum().item()
    t, p = np.array([temperature, top_p]).view(np.uint64)
    return f"{vocabulary} {seed} {t:x} {top_k} {p:x} {count}"


def filters():
    version = transformers.__version__
    yield f"# transformers {version}, by record_sorting.py: how many tokens its warpers keep."
    yield "# The logits are some_logits as float64, or for seed 0 float32 zeros. Token 8 is masked."
    yield "# vocabulary seed temperature:x top_k top_p:x kept"
    for top_p in 0.0, 0.15, 0.5, 0.7, 0.75, 0.9:
        yield kept(11, 0, 1.0, 0, top_p)
    for vocabulary in 60, 1000:
        for options in (
            (1.0, 0, 0.9),
            (2.5, 0, 0.5),
            (0.7, 40, 0.95),
            (4.0, 40, 1.0),
            (1.0, 0, 0.9999),
        ):
            yield kept(vocabulary, vocabulary, *options)
    for options in (1.0, 0, 0.99), (3.0, 5000, 0.9):
        yield kept(49152, 1, *options)


for file, lines in ("torch_sort.txt", orders()), ("transformers_filters.txt", filters()):
    (HERE / file).write_text("".join(f"{line}\n" for line in lines))
