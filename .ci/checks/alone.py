#!/usr/bin/env python3
"""Fails unless each header compiles as the first line of a file.

Usage: alone.py SUFFIX COMPILER [FLAGS...]

One run of the compiler, on its standard input, checks a chain of headers of which each includes the
one before. So none sees anything that it would not see alone. For Clang, a chain may start from
a precompiled header that all of its members include.
"""

import functools
import pathlib
import re
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2] / "include"
CONDITION = re.compile(r"^#if(?:(?!^#if).)*?^#endif", re.MULTILINE | re.DOTALL)
HUBS = ("core/error", "detail/simd/simd", "detail/exec/executor", "detail/prim/fold/host")
INCLUDE = re.compile(r"^#include <(.*)>", re.MULTILINE)


@functools.cache
def reach(header: str) -> frozenset[str]:
    """The header, and all that it includes whatever the flags."""
    if not header.startswith("samebits/") or header.endswith(".inl"):
        return frozenset([header])
    text, removed = (ROOT / header).read_text(encoding="utf-8"), 1
    while removed:
        text, removed = CONDITION.subn("", text)
    return frozenset([header]).union(*map(reach, INCLUDE.findall(text)))


def chains_of(headers: list[str]) -> list[list[str]]:
    chains: list[list[str]] = []
    for header in sorted(headers, key=lambda header: len(reach(header))):
        if below := [chain for chain in chains if chain[-1] in reach(header)]:
            max(below, key=lambda chain: len(reach(chain[-1]))).append(header)
        else:
            chains.append([header])
    return chains


def faults_of(headers: list[str], compiler: list[str]) -> list[str]:
    faults = []
    for chain in chains_of(headers):
        source = "".join(f"#include <{header}>\n" for header in chain)
        if subprocess.run([*compiler, "-"], input=source, text=True, check=False).returncode != 0:
            faults.append(f"This does not compile:\n{source}")
    return faults


def main(suffix: str, *compiler: str) -> None:
    headers = sorted(str(path.relative_to(ROOT)) for path in ROOT.rglob(f"*.{suffix}"))
    faults = []
    left = headers
    for hub in reversed(HUBS if "clang" in compiler[0] else ()):
        precompile = [flag for flag in compiler if flag != "-fsyntax-only"]
        precompile += ["-x", "c++-header", "-fpch-instantiate-templates", "-", "-o", "alone.pch"]
        subprocess.run(precompile, input=f"#include <samebits/{hub}.hpp>", text=True, check=True)
        above = [header for header in left if f"samebits/{hub}.hpp" in reach(header)]
        left = [header for header in left if header not in above]
        faults += faults_of(above, [*compiler, "-include-pch", "alone.pch"])
    faults += faults_of(left, list(compiler))
    if faults or not headers:
        sys.exit("\n".join(faults) or f"there are no headers in {ROOT}")


if __name__ == "__main__":
    main(*sys.argv[1:])
