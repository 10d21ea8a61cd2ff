"""PyTorch's side of nn.cpp.

Each line of input is "version", or "cell threads steps inputs units batch classes calls". The
answer to that is the seconds of so many training steps: processor time for one thread, else wall
time.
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


torch.manual_seed(0)
for line in sys.stdin:
    if line == "version\n":
        print(torch.__version__, flush=True)
        continue
    cell, *numbers = line.split()
    threads, *sizes, calls = map(int, numbers)
    torch.set_num_threads(threads)
    step = training_step(cell, *sizes)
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
