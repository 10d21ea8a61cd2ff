"""Ordinary PyTorch and Keras programs, which know nothing of samebits. Each prints a hash.

    python -m samebits.torch examples/pytorch/programs.py cnn transformer

`keras` needs Keras 3, `resnet18` timm, and `distilbert` and `smollm2` transformers. The last three
download their weights.
"""

import argparse
import hashlib
import importlib
import itertools
import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn, optim
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset


class Program(NamedTuple):
    step: Callable[[], object]
    results: Callable[[], Iterable[Tensor]]
    steps: int


def training(
    model: nn.Module, optimizer: optim.Optimizer, loss: Callable[[], Tensor], steps: int
) -> Program:
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=1000)
    model.train()

    def step() -> None:
        optimizer.zero_grad()
        torch.autograd.backward(loss())
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()

    return Program(step, lambda: model.state_dict().values(), steps)


def mlp(device: str) -> Program:
    """So small that the time goes to calling operators."""
    model = nn.Sequential(
        nn.Linear(64, 128), nn.Tanh(), nn.Linear(128, 128), nn.ELU(), nn.Linear(128, 1)
    ).to(device)
    x, y = torch.randn(64, 64, device=device), torch.randn(64, 1, device=device)
    return training(
        model, optim.Adam(model.parameters()), lambda: functional.smooth_l1_loss(model(x), y), 50
    )


def cnn(device: str) -> Program:
    model = nn.Sequential(
        *(nn.Conv2d(3, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3, padding=1), nn.GroupNorm(8, 64), nn.SiLU(), nn.AvgPool2d(2)),
        *(nn.Conv2d(64, 64, 3, groups=64), nn.Conv2d(64, 128, 1), nn.LeakyReLU()),
        *(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Dropout(0.2), nn.Linear(512, 10)),
    ).to(device)
    data = TensorDataset(torch.rand(128, 3, 32, 32), torch.randint(10, (128,)))
    batches = itertools.chain.from_iterable(itertools.repeat(DataLoader(data, 32, shuffle=True)))

    def loss() -> Tensor:
        images, labels = (each.to(device) for each in next(batches))
        return functional.cross_entropy(model(images), labels, label_smoothing=0.1)

    sgd = optim.SGD(model.parameters(), 0.05, momentum=0.9, weight_decay=1e-4, nesterov=True)
    return training(model, sgd, loss, 6)


def recurrent(device: str) -> Program:
    table, head = nn.Embedding(100, 64), nn.Linear(128, 100)
    lstm, gru = nn.LSTM(64, 128, 2, dropout=0.1), nn.GRU(128, 64, bidirectional=True)
    model = nn.ModuleList([table, lstm, gru, head]).to(device)
    for name, weight in lstm.named_parameters():
        if name.startswith("weight_hh"):
            nn.init.orthogonal_(weight)
    text = torch.randint(100, (41, 32), device=device)

    def loss() -> Tensor:
        logits = head(gru(lstm(table(text[:-1]))[0])[0])
        return functional.cross_entropy(logits.flatten(0, 1), text[1:].flatten())

    return training(model, optim.RMSprop(model.parameters(), 1e-3), loss, 4)


def transformer(device: str) -> Program:
    table, head = nn.Embedding(1000, 128), nn.Linear(128, 1000)
    layer = nn.TransformerEncoderLayer(128, 4, 512, activation="gelu", batch_first=True)
    encoder = nn.TransformerEncoder(layer, 2, nn.LayerNorm(128))
    model = nn.ModuleList([table, encoder, head]).to(device)
    nn.init.trunc_normal_(table.weight, std=0.02)
    nn.init.xavier_uniform_(head.weight)
    text = torch.randint(1000, (8, 65), device=device)
    mask = nn.Transformer.generate_square_subsequent_mask(64, torch.device(device))

    def loss() -> Tensor:
        logits = head(encoder(table(text[:, :-1]), mask, is_causal=True))
        return functional.cross_entropy(logits.flatten(0, 1), text[:, 1:].flatten())

    return training(model, optim.AdamW(model.parameters()), loss, 4)


def keras(device: str) -> Program:
    os.environ.update(KERAS_BACKEND="torch", KERAS_TORCH_DEVICE=device)
    library = importlib.import_module("keras")
    library.utils.set_random_seed(0)
    x, y = torch.randn(128, 20, 8).numpy(), torch.randn(128, 1).numpy()
    model = library.Sequential([library.layers.LSTM(64), library.layers.Dense(1)])
    model.compile(optimizer="adam", loss="mse")
    return Program(lambda: model.fit(x, y, verbose=0), lambda: model.parameters(), 2)


def resnet18(device: str) -> Program:
    import timm

    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=10).to(device)
    x, y = torch.randn(8, 3, 224, 224, device=device), torch.randint(10, (8,), device=device)
    sgd = optim.SGD(model.parameters(), 0.01, momentum=0.9)
    return training(model, sgd, lambda: functional.cross_entropy(model(x), y), 1)


def distilbert(device: str) -> Program:
    from transformers import AutoModelForSequenceClassification

    name = "distilbert/distilbert-base-uncased"
    model = AutoModelForSequenceClassification.from_pretrained(name).to(device)
    text = torch.randint(1000, 30000, (4, 64), device=device)
    mask = torch.arange(64, device=device) < torch.randint(32, 65, (4, 1), device=device)
    labels = torch.randint(2, (4,), device=device)
    adam = optim.AdamW(model.parameters(), 5e-5)
    return training(model, adam, lambda: model(text, mask, labels=labels).loss, 1)


def smollm2(device: str, dtype: torch.dtype = torch.float32) -> Program:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "HuggingFaceTB/SmolLM2-135M"
    model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(device)
    prompt = AutoTokenizer.from_pretrained(name)(
        "A sum of floating-point numbers depends on the order of its terms, because",
        return_tensors="pt",
    ).to(device)
    results: list[Tensor] = []

    def step() -> None:
        made = model.generate(
            **prompt,
            min_new_tokens=16,
            max_new_tokens=16,
            do_sample=True,
            top_p=0.9,
            pad_token_id=0,
            output_logits=True,
            return_dict_in_generate=True,
        )
        results[:] = [made.sequences, *made.logits]

    return Program(step, lambda: results, 1)


def smollm2_bfloat16(device: str) -> Program:
    return smollm2(device, torch.bfloat16)


PROGRAMS: dict[str, Callable[[str], Program]] = {
    "mlp": mlp,
    "cnn": cnn,
    "recurrent": recurrent,
    "transformer": transformer,
    "keras": keras,
    "resnet18": resnet18,
    "distilbert": distilbert,
    "smollm2": smollm2,
    "smollm2_bfloat16": smollm2_bfloat16,
}


def hash_of(name: str, device: str) -> str:
    torch.manual_seed(0)
    program = PROGRAMS[name](device)
    for _ in range(program.steps):
        program.step()
    hashed = hashlib.sha256()
    for x in program.results():
        hashed.update(x.detach().cpu().flatten().contiguous().view(torch.uint8).numpy().data)
    return hashed.hexdigest()[:16]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=PROGRAMS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    for each in options.names:
        print(each, hash_of(each, options.device), flush=True)
