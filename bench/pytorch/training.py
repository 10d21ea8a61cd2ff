"""PyTorch's side of the convolutional network and the transformer in nn.cpp."""

from collections.abc import Callable

import torch
from torch import nn


def trainer(model: nn.Module, x: torch.Tensor, labels: torch.Tensor) -> Callable[[], None]:
    adam = torch.optim.Adam(model.parameters(), fused=True)

    def train() -> None:
        adam.zero_grad()
        nn.functional.cross_entropy(model(x), labels).backward()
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
    return trainer(model, x, torch.arange(batch) % 10)


class Transformer(nn.Module):
    def __init__(self, positions: int, width: int, tokens: int) -> None:
        super().__init__()
        self.table = nn.Embedding(tokens, width)
        self.places = nn.Parameter(torch.zeros(positions, width))
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, 4, 4 * width, 0, "gelu", batch_first=True, norm_first=True
            )
            for _ in range(2)
        )
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, tokens)
        self.mask = nn.Transformer.generate_square_subsequent_mask(positions)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.table(tokens) + self.places
        for block in self.blocks:
            x = block(x, self.mask, is_causal=True)
        logits: torch.Tensor = self.head(self.norm(x))
        return logits.flatten(0, 1)


def transformer(batch: int, positions: int, width: int, tokens: int) -> Callable[[], None]:
    text = torch.arange(batch * positions) * 7 % tokens
    return trainer(Transformer(positions, width, tokens), text.reshape(batch, positions), text)
