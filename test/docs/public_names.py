#!/usr/bin/env python3
"""Fails if a public name of the host headers is nowhere in the code spans or blocks of docs/.

Usage: public_names.py [--list] CLANG_QUERY [COMPILER FLAGS...]

A name is public if it is declared outside `detail` and `program_state`, or is a public member of
such a type.
"""

import pathlib
import re
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
MATCHER = """namedDecl(unless(namespaceDecl()), hasParent(namespaceDecl(
    matchesName("^::samebits"), unless(matchesName("::(detail|program_state)")))))""".replace(
    "\n", ""
)
DECLARATION = re.compile(
    r"[|` -]*(?P<kind>\w+)Decl 0x\w+ (?:\w+ 0x\w+ )*<.*?> \S+:\d+ "
    r"(?:(?:used|referenced|constexpr|consteval|struct|class) )*(?P<name>\w+)"
)
ACCESS = re.compile(r"(?P<indent>[|` -]*)AccessSpecDecl .* (?P<access>\w+)$")
MEMBERS = {"CXXMethod", "FunctionTemplate", "Field", "Var", "TypeAlias", "EnumConstant"}
TYPES = {"CXXRecord", "ClassTemplate", "Enum"}
# What the standard's concepts ask of a type needs no words of ours.
STANDARD = {"implicit", "operator", "value_type", "element_type", "result_type", "begin", "end"}
# Members that kernels reach and users should not, and the members of std::philox_engine.
UNLISTED = {
    "apply",
    "format",
    "guide",
    "default_seed",
    "multipliers",
    "round_consts",
    "round_count",
    "set_counter",
    "word_count",
    "word_size",
}


def dump(clang_query, flags):
    headers = sorted((ROOT / "include").rglob("*.hpp"))
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as source:
        source.writelines(f'#include "{header}"\n' for header in headers)
        source.flush()
        commands = ["set traversal IgnoreUnlessSpelledInSource", "set output dump", "m " + MATCHER]
        return subprocess.run(
            [
                clang_query,
                *(f"-c={command}" for command in commands),
                source.name,
                "--",
                "-std=c++20",
                f"-I{ROOT}/include",
                *flags,
            ],
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout


def names_in(lines):
    """Yields the path of names to each public declaration in the dump of one match."""
    scopes = {0: ((), True)}  # by indent: the enclosing names, and whether members are public
    for line in lines:
        if (found := ACCESS.match(line)) and (depth := len(found["indent"])) in scopes:
            scopes[depth] = (scopes[depth][0], found["access"] == "public")
            continue
        depth = len(re.match(r"[|` -]*", line)[0])
        scopes = {indent: scope for indent, scope in scopes.items() if indent <= depth}
        outer, is_public = scopes.get(depth, ((), False))
        found = DECLARATION.match(line)
        if not is_public or not found or found["name"] in STANDARD | UNLISTED:
            continue
        if "Specialization" in found["kind"]:
            continue
        kind, path = found["kind"], (*outer, found["name"])
        if kind == "ClassTemplate":
            scopes[depth + 2] = (outer, True)
        elif kind in TYPES:
            scopes[depth + 2] = (path, kind == "Enum" or f"struct {path[-1]}" in line)
        if (depth == 0 or kind in TYPES | MEMBERS) and path[-1] not in outer:
            yield path


def main(arguments):
    listing = arguments[0] == "--list"
    clang_query, *flags = arguments[listing:]
    names = set()
    for match in dump(clang_query, flags).split('Binding for "root":\n')[1:]:
        header = re.search(r"include/(samebits/[^:]*)", match)[1]
        names.update((header, path) for path in names_in(match.splitlines()))
    if not any(path == ("context", "rng") for _, path in names):
        sys.exit("context::rng is not among the names, so the dump was misread")

    manual = "\n".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    words = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]*`", manual, re.S))))
    shown = sorted(name for name in names if listing or name[1][-1] not in words)
    for header, path in shown:
        print(f"{header}: {'::'.join(path)}", *([] if listing else ["is not in docs/"]))
    return 1 if shown and not listing else 0


sys.exit(main(sys.argv[1:]))
