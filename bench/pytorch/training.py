"""PyTorch's side of the convolutional network and the transformer in networks.cpp."""

from collections.abc import Callable

import torch
from torch import nn


def trainer(
    weights: list[torch.Tensor], logits: Callable[[], torch.Tensor], labels: torch.Tensor
) -> Callable[[], None]:
    adam = torch.optim.Adam(weights, fused=True)

    def train() -> None:
        adam.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(logits(), labels))
        adam.step()

    return train


def cnn(batch: int, side: int, colours: int, channels: int) -> Callable[[], None]:
    """With the channels last, which is PyTorch's quicker layout."""
    model = nn.Sequential()
    for inputs, outputs in [(colours, channels), (channels, 2 * channels)]:
        model.append(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False))
        model.extend([nn.BatchNorm2d(outputs), nn.ReLU(inplace=True), nn.MaxPool2d(2)])
    model.extend([nn.Flatten(), nn.Linear(2 * channels * (side // 4) ** 2, 10)])
    x = 2 * torch.rand(batch, colours, side, side) - 1
    x = x.contiguous(memory_format=torch.channels_last)
    for p in model.parameters():
        if p.dim() == 4:
            p.data = p.data.contiguous(memory_format=torch.channels_last)
    return trainer(list(model.parameters()), lambda: model(x), torch.arange(batch) % 10)


def transformer(batch: int, positions: int, width: int, tokens: int) -> Callable[[], None]:
    table, norm, head = nn.Embedding(tokens, width), nn.LayerNorm(width), nn.Linear(width, tokens)
    places = nn.Parameter(torch.zeros(positions, width))
    blocks = [
        nn.TransformerEncoderLayer(
            width, 4, 4 * width, 0, "gelu", batch_first=True, norm_first=True
        )
        for _ in range(2)
    ]
    mask = nn.Transformer.generate_square_subsequent_mask(positions)
    text = torch.arange(batch * positions) * 7 % tokens

    def logits() -> torch.Tensor:
        x = table(text.reshape(batch, positions)) + places
        for block in blocks:
            x = block(x, mask, is_causal=True)
        return torch.flatten(head(norm(x)), 0, 1)

    return trainer(
        [places, *nn.ModuleList([table, *blocks, norm, head]).parameters()], logits, text
    )
