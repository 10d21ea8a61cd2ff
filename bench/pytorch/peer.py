"""PyTorch's side of nn.cpp and attention.cpp.

Each line of input is "version", or "task threads arguments... calls", where the task is LSTM, GRU
or attention. The answer to that is the seconds of so many steps: processor time for one thread,
else wall time.
"""

import functools
import os
import sys
import time
from collections.abc import Callable

os.environ["KMP_BLOCKTIME"] = "10"  # milliseconds that an idle thread spins

try:
    import torch
except ImportError:
    sys.exit(1)


@functools.cache
def training_step(
    cell: str, steps: int, inputs: int, units: int, batch: int, classes: int
) -> Callable[[], None]:
    rnn = {"LSTM": torch.nn.LSTM, "GRU": torch.nn.GRU}[cell](inputs, units)
    head = torch.nn.Linear(units, classes)
    adam = torch.optim.Adam([*rnn.parameters(), *head.parameters()], fused=True)
    x = 2 * torch.rand(steps, batch, inputs) - 1
    labels = torch.arange(batch) % classes

    def step() -> None:
        adam.zero_grad()
        _, state = rnn(x)
        hidden = state[0] if cell == "LSTM" else state
        torch.nn.functional.cross_entropy(head(hidden[0]), labels).backward()
        adam.step()

    step()
    return step


@functools.lru_cache(maxsize=1)
def attention_step(*arguments: int) -> Callable[[], object]:
    batch, heads, key_heads, queries, keys, width, causal, masked, narrow, backward = arguments
    dtype = torch.bfloat16 if narrow else torch.float32
    q, k, v, gradient = (
        2 * torch.rand(batch, count, positions, width, dtype=dtype) - 1
        for count, positions in [(heads, queries), *2 * [(key_heads, keys)], (heads, queries)]
    )
    mask = (torch.arange(queries)[:, None] + torch.arange(keys)) % 8 != 7 if masked else None
    inputs = [x.requires_grad_(bool(backward)) for x in (q, k, v)]

    def forward() -> torch.Tensor:
        return torch.nn.functional.scaled_dot_product_attention(
            q, k, v, mask, is_causal=bool(causal), enable_gqa=heads != key_heads
        )

    if not backward:
        return forward
    out = forward()
    return lambda: torch.autograd.grad(out, inputs, gradient, retain_graph=True)


torch.manual_seed(0)
for line in sys.stdin:
    if line == "version\n":
        print(torch.__version__, flush=True)
        continue
    task, *numbers = line.split()
    threads, *sizes, calls = map(int, numbers)
    torch.set_num_threads(threads)
    step = attention_step(*sizes) if task == "attention" else training_step(task, *sizes)
    clock = time.process_time if threads == 1 else time.perf_counter
    warm_until = clock() + 0.01  # the process has slept: its caches are cold and its pool idle
    while clock() < warm_until:
        step()
    start = clock()
    for _ in range(calls):
        step()
    seconds = clock() - start
    if threads > 1:
        time.sleep(0.02)  # until the pool has stopped spinning
    print(seconds, flush=True)
