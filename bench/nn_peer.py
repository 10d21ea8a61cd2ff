"""PyTorch's side of nn.cpp, on one thread.

Each line of input is "cell steps inputs units batch classes calls". The answer is the processor
time of one training step, in seconds, over that many calls.
"""

import functools
import sys
import time

try:
    import torch
except ImportError:
    sys.exit(1)


@functools.cache
def training_step(cell, steps, inputs, units, batch, classes):
    rnn = {"lstm": torch.nn.LSTM, "gru": torch.nn.GRU}[cell](inputs, units)
    head = torch.nn.Linear(units, classes)
    adam = torch.optim.Adam([*rnn.parameters(), *head.parameters()], fused=True)
    x = 2 * torch.rand(steps, batch, inputs) - 1
    labels = torch.arange(batch) % classes

    def step():
        adam.zero_grad()
        _, state = rnn(x)
        hidden = state[0] if cell == "lstm" else state
        torch.nn.functional.cross_entropy(head(hidden[0]), labels).backward()
        adam.step()

    step()
    return step


torch.set_num_threads(1)
torch.manual_seed(0)
for line in sys.stdin:
    cell, *numbers = line.split()
    *sizes, calls = map(int, numbers)
    step = training_step(cell, *sizes)
    start = time.process_time()
    for _ in range(calls):
        step()
    print((time.process_time() - start) / calls, flush=True)
