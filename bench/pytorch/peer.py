"""Times PyTorch for torch_side.cpp.

Each line of input is "version", or "module.function threads arguments... calls". The function is in
a file beside this one, takes the arguments, and returns one step. The answer is the seconds of so
many steps: processor time for one thread, else wall time.
"""

import functools
import importlib
import os
import sys
import time
from collections.abc import Callable

os.environ["KMP_BLOCKTIME"] = "10"  # milliseconds that an idle thread spins
sys.dont_write_bytecode = True

try:
    import torch
except ImportError:
    sys.exit(1)


@functools.lru_cache(maxsize=1)
def prepared(task: str, *sizes: int) -> Callable[[], object]:
    module, function = task.split(".")
    step: Callable[[], object] = getattr(importlib.import_module(module), function)(*sizes)
    step()
    return step


torch.manual_seed(0)
for line in sys.stdin:
    if line == "version\n":
        print(torch.__version__, flush=True)
        continue
    task, *numbers = line.split()
    threads, *sizes, calls = map(int, numbers)
    torch.set_num_threads(threads)
    step = prepared(task, *sizes)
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
