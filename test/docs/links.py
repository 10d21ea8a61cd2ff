#!/usr/bin/env python3
"""Fails if a link in the README or docs/ leads to no file, or to no heading."""

import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if "://" not in link and (
            not target.exists() or (anchor and anchor not in anchors_of(target))
        ):
            yield f"{page.relative_to(ROOT)}: {link} leads nowhere"


pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
sys.exit("\n".join(fault for page in pages for fault in broken_links(page)) or 0)
