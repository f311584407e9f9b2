"""A copy of the project with its real package, tools and settings, and a few tiny chapters."""

import json
import os
import shutil
import sys

from tools import ROOT
from tools.processes import run

FRONT_MATTER = """\
---
jupytext:
  text_representation:
    extension: .md
    format_name: myst
kernelspec:
  display_name: Python 3
  language: python
  name: python3
---
"""

# In a module that only the copy's package has, where a test can plant a fault.
TINY_SNR = "2 * (3.0**2 + 4.0**2) ** 0.5"
SNR_CHECK = """\
from advsnr import book
from advsnr.tiny import snr

book.check("advsnr-below-snr", "<b>SNR</b>", computed=snr, expected=10, controls={"half": 5})"""


def cell(code, tag=""):
    return f"```{{code-cell}} ipython3\n:tags: [{tag}]\n\n{code}\n```"


def notebook(*blocks):
    return "\n\n".join([FRONT_MATTER, "# A chapter", *blocks]) + "\n"


class TinyBook:
    def __init__(self, root, pages):
        self.root, self.site = root, root / "_build" / "html"
        for name in ("advsnr", "tools", "_static"):
            shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("results.json"))
        (root / "advsnr" / "tiny.py").write_text(f"snr = {TINY_SNR}\n", encoding="utf-8")
        (root / "chapters").mkdir()
        for name in ("_config.yml", "pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, root / name)
        self.write("index", "# Start\n\n:::{verdicts}\n:::\n")
        for name, text in pages.items():
            self.write(name, text)
        chapters = [{"file": f"chapters/{name}"} for name in pages]
        toc = {"format": "jb-book", "root": "chapters/index", "chapters": chapters}
        (root / "_toc.yml").write_text(json.dumps(toc))

    def write(self, name, text):
        (self.root / "chapters" / f"{name}.md").write_text(text, encoding="utf-8")

    def page(self, name):
        return (self.site / "chapters" / f"{name}.html").read_text(encoding="utf-8")

    def python(self, *arguments, **environment):
        return run(
            [sys.executable, *arguments],
            cwd=self.root,
            env={**os.environ, "PYTHONPATH": str(self.root), **environment},
            timeout=600,
        )

    def build(self, *arguments, **environment):
        return self.python("-m", "tools.build", *arguments, **environment)
