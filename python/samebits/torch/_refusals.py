"""The kernels that refuse.

Each call of an operator passes the key BackendSelect, just above the kernels of all devices and
layouts. So one kernel there refuses them all, also those that are registered later.
"""

from typing import Any, NoReturn

import torch
from torch._subclasses.fake_tensor import is_fake
from torch.utils._pytree import tree_leaves

from samebits.torch._errors import refusal
from samebits.torch._operators import dispatcher, handle_of
from samebits.torch._originals import redispatched
from samebits.torch._registry import Adapter, family_of


def below(name: str, keys: Any) -> tuple[str, Adapter]:
    """The back end that comes after BackendSelect among `keys`, and a call of its kernel."""
    rest = keys.remove(torch.DispatchKey.BackendSelect)
    back_end = dispatcher._dispatch_key_name(rest.highestPriorityTypeId())
    return back_end, redispatched(name, rest)


def refuse(name: str, key: str, /, *_args: object, **_kwargs: object) -> NoReturn:
    raise refusal(family_of(name), "" if key in ("CPU", "Undefined") else f"{key} tensors")


def refuse_back_ends(name: str, keys: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Lets through meta tensors, which have no values, and operators that touch no tensor."""
    back_end, call = below(name, keys)
    if not back_end.endswith("Meta") and "Tensor" in str(handle_of(name).schema()):
        refuse(name, back_end)
    return call(*args, **kwargs)


def refuse_at_autograd(name: str, device: str, keys: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For a kernel that may compute before a back end's. Fake tensors go the way of meta ones."""
    if not any(map(is_fake, tree_leaves((args, kwargs)))):
        refuse(name, device)
    return redispatched(name, keys.add(torch.DispatchKey.Meta))(*args, **kwargs)
