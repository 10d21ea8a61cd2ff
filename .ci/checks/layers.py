#!/usr/bin/env python3
"""Fails if a header includes one that lies above it. docs/architecture.md has the layers."""

import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2] / "include" / "samebits"

# Lowest first. The first five know nothing of the calls that are built on them.
LAYERS = ["platform", "simd", "exec", "prim", "ops", "io", "nn", "mpi", "audit"]
BELOW_CALLS = LAYERS[:5]
CALLS = ("algorithm/", "audit", "compat/", "cuda.cuh", "mpi", "nn", "samebits.hpp")
ARGUMENT_TYPES = ("algorithm/bins.hpp", "algorithm/loop_options.hpp")

INCLUDE = re.compile(r"^#(?:include|define SAMEBITS_KERNEL_FILE) <samebits/(.*)>", re.MULTILINE)
PUBLIC = re.compile(r"^namespace (?!.*SAMEBITS_DETAIL|.*program_state)samebits", re.MULTILINE)


def layer_of(header: str) -> str | None:
    """The layer of a private header, and None for a public one."""
    return header.split("/")[1] if header.startswith("detail/") else None


def faults_of(header: str, text: str) -> list[str]:
    own = layer_of(header)
    if own is None:
        is_private = "SAMEBITS_DETAIL" in text and not PUBLIC.search(text)
        return ["has nothing public, and belongs under detail/"] if is_private else []
    if own not in LAYERS:
        return ["is in no layer"]
    faults = []
    for other in INCLUDE.findall(text):
        layer = layer_of(other)
        if layer is None:
            is_call = other.startswith(CALLS) and other not in ARGUMENT_TYPES
            is_above = is_call and own in BELOW_CALLS
        else:
            is_above = layer in LAYERS[LAYERS.index(own) + 1 :]
        if is_above:
            faults.append(f"includes {other}, which lies above it")
    return faults


def main() -> None:
    headers = {str(path.relative_to(ROOT)): path for path in sorted(ROOT.rglob("*.*"))}
    faults = [
        f"{header} {fault}"
        for header, path in headers.items()
        for fault in faults_of(header, path.read_text(encoding="utf-8"))
    ]
    if faults or not headers:
        sys.exit("\n".join(faults) or f"there are no headers in {ROOT}")


if __name__ == "__main__":
    main()
