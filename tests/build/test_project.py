"""Files that must agree with each other."""

import ast
import re

import yaml

from advsnr import __version__
from tools import ROOT


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_every_page_is_in_the_table_of_contents():
    toc = yaml.safe_load(read("_toc.yml"))
    listed = {toc["root"], *(page["file"] for part in toc["parts"] for page in part["chapters"])}
    assert listed == {f"chapters/{page.stem}" for page in ROOT.glob("chapters/*.md")}


def test_the_two_locks_agree_where_they_overlap():
    book, dev = (
        dict(re.findall(r"^([\w-]+)==(\S+)", read(name), re.MULTILINE))
        for name in ("requirements.txt", "requirements-dev.txt")
    )
    shared = book.keys() & dev.keys()
    assert "numpy" in shared
    assert {name: dev[name] for name in shared} == {name: book[name] for name in shared}


def test_the_locks_name_no_index():
    assert "://" not in read("requirements.txt") + read("requirements-dev.txt")


def test_no_text_file_is_opened_in_the_locales_encoding():
    files = [p for top in ("advsnr", "benchmarks", "tools") for p in ROOT.glob(f"{top}/**/*.py")]
    calls = [
        ast.unparse(node)
        for file in files
        for node in ast.walk(ast.parse(read(file)))
        if isinstance(node, ast.Call)
        and re.fullmatch(r"open|.*\.(read|write)_text", ast.unparse(node.func), re.DOTALL)
    ]
    assert calls
    assert [call for call in calls if not re.search(r"'utf-8'|'[rw]b'", call)] == []


def test_the_version_is_written_in_one_place():
    pages = [f"chapters/{page.name}" for page in ROOT.glob("chapters/*.md")]
    files = ["CITATION.cff", "README.md", "_config.yml", "pyproject.toml", *pages]
    written = re.compile(rf"(?<![\d.]){re.escape(__version__)}")
    assert [name for name in files if written.search(read(name))] == []
