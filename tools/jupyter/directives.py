"""Show readable text in JupyterLab in place of the directives that only the site's build runs.

The directive stays in its cell inside a comment, so that saving the page restores it.
"""

import inspect
import re
from html import escape
from pathlib import PurePosixPath
from pkgutil import resolve_name

from advsnr.book._claims import CLAIMS
from tools import ROOT
from tools.numbering.book import Book

DIRECTIVE = re.compile(
    r"^(?P<fence>:::|```)\{(?P<name>[\w-]+)\}.*?\n(?P=fence)$", re.MULTILINE | re.DOTALL
)
EXPANDED = re.compile(
    r"<!-- directive\n(?P<directive>.*?)\n-->\n.*?<!-- end of generated text -->", re.DOTALL
)
AUTODOC = re.compile(r"^\.\. auto\w+:: ([\w.]+)", re.MULTILINE)


def expand(markdown: str, path: str) -> str:
    def with_text(directive: re.Match[str]) -> str:
        if directive["name"] == "ledger":
            text = ledger()
        elif names := AUTODOC.findall(directive[0]):
            text = "\n\n".join(map(api_entry, names))
        else:
            page = f"_build/html/chapters/{PurePosixPath(path).stem}.html"
            text = f"*The build fills in this part. To see it, run `make book` and open `{page}`.*"
        return f"<!-- directive\n{directive[0]}\n-->\n\n{text}\n\n<!-- end of generated text -->"

    return DIRECTIVE.sub(with_text, markdown)


def restore(markdown: str) -> str:
    return EXPANDED.sub(r"\g<directive>", markdown)


def ledger() -> str:
    """The claims without their checks, whose results exist only once the chapters have run."""
    results = Book(ROOT.glob("chapters/*.md")).targets
    blocks = []
    for name, claim in CLAIMS.items():
        fields = {
            "Claim": claim.statement,
            "Assumptions": claim.condition,
            "Qualification": claim.qualification,
            "Source": claim.source,
        }
        blocks.append(f"### {name}")
        blocks += [f"<p><b>{key}:</b> {escape(text)}</p>" for key, text in fields.items() if text]
        verdict = f"**Verdict:** {claim.verdict} ({claim.support})."
        if result := results.get(claim.result):
            verdict += f" See [{result.name}]({result.page.path.name}#{claim.result})."
        blocks.append(verdict)
    return "\n\n".join(blocks)


def api_entry(name: str) -> str:
    """The signature and docstring of a function, or of a class and its own public members."""
    item = resolve_name(name)
    members = [member for member in vars(item) if not member.startswith(("_", "set_"))]
    documented = [(name, item), *((member, getattr(item, member)) for member in members)]
    texts = [
        f"{label}{_arguments(value)}\n\n{inspect.getdoc(value)}"
        for label, value in documented
        if (callable(value) or inspect.isdatadescriptor(value)) and value.__doc__
    ]
    return "\n\n".join([f"### {name}", *(f"```text\n{text}\n```" for text in texts)])


def _arguments(value: object) -> str:
    """Without their types, as on the site."""
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Warning)):
        return ""
    parameters = inspect.signature(value).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(plain))
