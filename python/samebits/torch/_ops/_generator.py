"""Takes each random operator's stream from a PyTorch generator.

A stream's identity is the next four words of the generator's Mersenne twister. A CUDA generator
has only a seed and an offset, so it gives the words at that offset of that seed's twister.
"""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
from torch import Generator, Tensor

from samebits._core import Unsupported

Stream: TypeAlias = Sequence[int]

_CPU = torch.device("cpu")
_CPU_KEYS = torch.DispatchKeySet(torch.DispatchKey.CPU)
_pytorch_integers: Any = torch.library.get_kernel("aten::random_.from", "CPU")

_RUN = 1 << 16  # streams between the saved states of a seed's twister


def _word_pairs(twister: Generator | None, count: int) -> Tensor:
    """The next words. Each element has two, the earlier one in its high half."""
    pairs = torch.empty(count, dtype=torch.int64, device=_CPU)
    _pytorch_integers.call_boxed(_CPU_KEYS, pairs, -(1 << 63), None, generator=twister)
    return pairs


def _identity(pairs: Tensor) -> Stream:
    a, b = pairs.tolist()
    return a >> 32 & 0xFFFFFFFF, a & 0xFFFFFFFF, b >> 32 & 0xFFFFFFFF, b & 0xFFFFFFFF


@functools.lru_cache(64)
def _saved_states(seed: int) -> dict[int, Tensor]:
    return {0: Generator().manual_seed(seed).get_state()}


@functools.lru_cache(16)
def _run_of(seed: int, number: int) -> Tensor:
    states = _saved_states(seed)
    first = min(number, len(states) - 1)
    twister = Generator().set_state(states[first])
    for each in range(first, number + 1):
        pairs = _word_pairs(twister, 2 * _RUN)
        states[each + 1] = twister.get_state()
    return pairs.view(_RUN, 2)


def _next_by_offset(generator: Generator) -> Stream:
    offset = generator.get_offset()
    if offset >> 36:
        raise Unsupported("a generator whose offset is 2^36 or more")
    generator.set_offset(offset + 4)
    number, place = divmod(offset // 4, _RUN)
    return _identity(_run_of(generator.initial_seed(), number)[place])


def next_stream(generator: Generator | None = None, device: torch.device = _CPU) -> Stream:
    """The stream for one call on `device`. The generator moves past it."""
    if generator is not None and generator.device.type != device.type:
        raise RuntimeError(
            f"Expected a '{device.type}' device type for generator but found "
            f"'{generator.device.type}'"
        )
    if device != _CPU and device.type == "cuda":
        if torch.cuda.is_current_stream_capturing():
            raise Unsupported("a CUDA graph, which would repeat its draws")
        if generator is not None:
            return _next_by_offset(generator)
        # Generators that were seeded together share one sequence, so moving a layer to the GPU
        # changes no draw.
        own = torch.cuda.default_generators[device.index]
        if own.initial_seed() != torch.initial_seed():
            return _next_by_offset(own)
    return _identity(_word_pairs(generator, 2))
