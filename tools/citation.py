"""The book's BibTeX entry, from CITATION.cff and the package's version."""

import re
import textwrap
from pathlib import Path
from typing import Any

import yaml

from advsnr import __version__

WIDTH = 44  # characters that a phone shows


def bibtex(cff: Path, origin: dict[str, Any], repository: str) -> str:
    """`origin` is what `tools.origin.describe` says of the source."""
    # BaseLoader reads every value as text, so a date is the same with quotes or without.
    record = yaml.load(cff.read_bytes(), yaml.BaseLoader)
    for name in ("title", "authors"):
        if not record.get(name):
            raise ValueError(f"{cff.name} has no {name}; add that field.")
    note = f"Version {__version__}"
    if origin["commit"]:
        note += f", commit {origin['commit'][:12]}"
        note += "" if origin["clean"] else ", with uncommitted changes"
    # Inner braces keep a style from changing the capitals, or from splitting a name.
    fields = {
        "author": " and ".join(map(name_of, record["authors"])),
        "title": f"{{{escape(record['title'])}}}",
        "year": record.get("date-released", "")[:4],
        "note": note,
        "doi": doi_of(record),
        "url": repository or record.get("repository-code") or record.get("url"),
    }
    lines = [
        textwrap.fill(
            f"  {name} = {{{value}}},",
            WIDTH,
            subsequent_indent="    ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        for name, value in fields.items()
        if value
    ]
    return "\n".join(["@misc{advsnr,", *lines, "}"])


def name_of(author: dict[str, str]) -> str:
    """A person as "van Last, Jr., First", and anyone else in braces."""
    if "family-names" not in author:
        name = author.get("name") or author.get("given-names") or author.get("alias")
        if not name:
            raise ValueError(f"the author {author} has no name; add name or family-names.")
        return f"{{{escape(name)}}}"
    last = f"{author.get('name-particle', '')} {author['family-names']}".strip()
    parts = [last, author.get("name-suffix"), author.get("given-names")]
    return escape(", ".join(part for part in parts if part))


def doi_of(record: dict[str, Any]) -> str | None:
    """The format has two places for it."""
    listed = [entry["value"] for entry in record.get("identifiers", []) if entry["type"] == "doi"]
    return record.get("doi") or next(iter(listed), None)


def escape(text: str) -> str:
    return re.sub(r"[&%$#_]", r"\\\g<0>", text)
