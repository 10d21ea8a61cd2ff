"""PyTorch's side of nn.cpp."""

from collections.abc import Callable

import torch


def step(
    is_lstm: int, steps: int, inputs: int, units: int, batch: int, classes: int
) -> Callable[[], None]:
    rnn = (torch.nn.LSTM if is_lstm else torch.nn.GRU)(inputs, units)
    head = torch.nn.Linear(units, classes)
    adam = torch.optim.Adam([*rnn.parameters(), *head.parameters()], fused=True)
    x = 2 * torch.rand(steps, batch, inputs) - 1
    labels = torch.arange(batch) % classes

    def train() -> None:
        adam.zero_grad()
        _, state = rnn(x)
        hidden = state[0] if is_lstm else state
        torch.autograd.backward(torch.nn.functional.cross_entropy(head(hidden[0]), labels))
        adam.step()

    return train
