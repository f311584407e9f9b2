"""The book's BibTeX entry, from CITATION.cff and the package's version."""

import textwrap
from pathlib import Path
from typing import Any

import yaml

from advsnr import __version__

WIDTH = 44  # characters that a phone shows


def bibtex(cff: Path, origin: dict[str, Any], repository: str) -> str:
    """`origin` is what `tools.origin.describe` says of the source."""
    record = yaml.safe_load(cff.read_text(encoding="utf-8"))
    note = f"Version {__version__}"
    if origin["commit"]:
        note += f", commit {origin['commit'][:12]}"
        note += "" if origin["clean"] else ", with uncommitted changes"
    # Inner braces keep a style from changing the capitals, or from splitting a name.
    fields = {
        "author": " and ".join(f"{{{author['name']}}}" for author in record["authors"]),
        "title": f"{{{record['title']}}}",
        "year": record["date-released"].year,
        "note": note,
        "url": repository,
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
