#!/usr/bin/env python3
"""Fails if a header includes one that lies above it, or asks what only a lower layer may ask.

docs/architecture.md has the layers.
"""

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

CONDITION = re.compile(r"^#\s*(?:if|ifn?def|elif)\b((?:.*\\\n)*.*)", re.MULTILINE)
# The reserved names that tell no system or host compiler: CUDA's, the language's and OpenMP's.
NEUTRAL = re.compile(r"__CUDA\w*|__NVCC__|__cpp_\w+|__has_include|_OPENMP")
OTHER_HEADER = re.compile(r"^#\s*include <(\S+\.h)>", re.MULTILINE)
OTHER_LIBRARIES = ("cuda", "mpi.h", "omp.h", "oneapi/", "thrust/")
# The standard's headers let POSIX's names through, so an include is not the only sign.
POSIX_NAME = re.compile(r"\b(?:pthread_|sched_|clock_get|CLOCK_|O_|S_IS)\w+")

# A kernel may ask `has_lanes` and `tuning`, and count in `lanes`.
WIDTH_TEST = re.compile(
    r"SAMEBITS_VECTOR_BYTES|\b(?:avx2|avx512|neon)::|\bisa::|\b_mm\w+|__builtin_ia32\w+"
    r"|(?:\blanes(?:<[\w:]+>)?|sizeof\(vec<[\w:]+>\)) (?:[=!<>]=|[<>]) \d"
)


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


def platform_faults_of(header: str, text: str) -> list[str]:
    """detail/simd may ask for the compiler and the processor, but not for the system."""
    own = layer_of(header)
    if own == "platform":
        return []
    code = re.sub(r"//.*", "", text)
    asked = POSIX_NAME.findall(code)
    asked += [name for name in OTHER_HEADER.findall(code) if not name.startswith(OTHER_LIBRARIES)]
    for name in re.findall(r"\b_\w+", " ".join(CONDITION.findall(code))):
        is_system = re.search("linux|apple|unix|win32|bsd|posix|libc", name, re.IGNORECASE)
        if is_system or not (own == "simd" or NEUTRAL.fullmatch(name)):
            asked.append(name)
    return [f"asks for {name}, which only detail/platform may" for name in dict.fromkeys(asked)]


def width_faults_of(header: str, text: str) -> list[str]:
    if layer_of(header) in ("simd", "platform") or header == "simd/isa.hpp":
        return []
    asked = WIDTH_TEST.findall(re.sub(r"//.*", "", text))
    return [f"asks for {name}, which only detail/simd may" for name in dict.fromkeys(asked)]


def main() -> None:
    headers = {str(path.relative_to(ROOT)): path for path in sorted(ROOT.rglob("*.*"))}
    faults = [
        f"{header} {fault}"
        for header, path in headers.items()
        for check in (faults_of, platform_faults_of, width_faults_of)
        for fault in check(header, path.read_text(encoding="utf-8"))
    ]
    if faults or not headers:
        sys.exit("\n".join(faults) or f"there are no headers in {ROOT}")


if __name__ == "__main__":
    main()
