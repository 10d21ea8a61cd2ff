"""Times the programs of examples/pytorch under samebits and under plain PyTorch, in one run.

Each side has a process of its own, and they take turns. A ratio of times is the median over the
turns of PyTorch's over ours. Memory is the process's peak, less what it held after `import torch`.
"""

import argparse
import multiprocessing
import resource
import runpy
import statistics
import time
from multiprocessing.connection import Connection
from pathlib import Path

import torch

import samebits.torch

PROGRAMS = runpy.run_path(str(Path(__file__).parents[2] / "examples/pytorch/programs.py"))[
    "PROGRAMS"
]
TURN_SECONDS = 0.25


def peak_bytes(device: str) -> int:
    if device != "cpu":
        return torch.cuda.max_memory_allocated(device)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def serve(name: str, device: str, is_ours: bool, pipe: Connection) -> None:
    """Answers a thread count with the seconds of a step, and 0 with the memory."""
    before = peak_bytes(device)
    if is_ours:
        samebits.torch.enable()
    torch.manual_seed(0)
    step = PROGRAMS[name](device).step
    while threads := pipe.recv():
        torch.set_num_threads(threads)
        start, steps = time.perf_counter(), 0
        while (seconds := time.perf_counter() - start) < TURN_SECONDS:
            step()
            steps += 1
            if device != "cpu":
                torch.cuda.synchronize(device)
        time.sleep(0.25 if threads > 1 else 0)  # until OpenMP's threads have stopped spinning
        pipe.send(seconds / steps)
    pipe.send(peak_bytes(device) - before)


def row_of(name: str, device: str, thread_counts: list[int], turns: int) -> list[str]:
    processes = multiprocessing.get_context("spawn")
    pipes = []
    for is_ours in (False, True):
        here, there = processes.Pipe()
        processes.Process(target=serve, args=(name, device, is_ours, there), daemon=True).start()
        there.close()
        pipes.append(here)

    def ask(threads: int) -> list[float]:
        answers = []
        for pipe in pipes:
            pipe.send(threads)
            answers.append(pipe.recv())
        return answers

    row = [name]
    for threads in thread_counts:
        ask(threads)
        pairs = [ask(threads) for _ in range(turns)]
        row.append(f"{statistics.median(ours for _, ours in pairs) * 1000:.1f}")
        row.append(f"{statistics.median(plain / ours for plain, ours in pairs):.2f}")
    plain, ours = ask(0)
    return [*row, f"{ours / plain:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PROGRAMS))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, torch.get_num_threads()])
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.names) - set(PROGRAMS):
        parser.error(f"there is no program {unknown.pop()}")
    head = ["Program"]
    for threads in options.threads:
        head += [f"ms, {threads} thread{'s' * (threads > 1)}", "Speed"]
    head.append("Memory")
    print("|", " | ".join(head), "|")
    print("|---" * len(head) + "|")
    for name in options.names or PROGRAMS:
        row = row_of(name, options.device, options.threads, options.turns)
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
