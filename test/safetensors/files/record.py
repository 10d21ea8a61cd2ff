"""Writes these files with the `safetensors` package, and with `huggingface_hub` for the shards.

The tests read them, and hold the writer to the bytes of kinds.safetensors.
"""

import pathlib

import torch
from huggingface_hub import save_torch_state_dict
from safetensors.torch import save_file

HERE = pathlib.Path(__file__).resolve().parent
TYPES = [
    *("bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "float8_e4m3fn", "float8_e5m2"),
    *("float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"),
]

tensors = {name: torch.tensor([[1.0, 2], [4, 8]]).to(getattr(torch, name)) for name in TYPES}
tensors["scalar"] = torch.tensor(-0.5)
tensors["empty"] = torch.zeros(0, 3)
tensors['é "\\/\n\x01😀'] = torch.tensor([7], dtype=torch.int8)
save_file(tensors, HERE / "kinds.safetensors", {"format": "pt"})

(HERE / "sharded").mkdir(exist_ok=True)
three = {name: tensors[name] for name in ("bfloat16", "float16", "float32")}
save_torch_state_dict(three, HERE / "sharded", max_shard_size=16)
