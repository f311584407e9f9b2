"""Find the numbered items of one page, and the places where it refers to any."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Span = tuple[int, int]

NUMBER = r"(?:[\d?]+\.[\d?]+|\?)"  # "?" stands for one that the author does not know
FIGURE_CALLS = ("book.show", "book.slider")
FENCE = re.compile(r"^```(?P<info>.*)\n(?P<code>(?:.*\n)*?)```$", re.MULTILINE)
MATHS_OR_CODE = re.compile(r"\$\$.*?\$\$|\$[^$]+\$|`[^`]+`", re.DOTALL)
ANCHOR = re.compile(r'<a id="(?P<anchor>(?P<kind>result|exercise|equation)-[a-z0-9-]+)"></a>')
ANY_ANCHOR = re.compile(r'<a id="(?P<anchor>[\w-]+)"></a>')
# What must follow each kind of anchor, and an example of it.
HEADINGS = {
    "result": (rf"\*\*Result (?P<number>{NUMBER})", "**Result ?"),
    "exercise": (rf"\*\*Exercise (?P<number>{NUMBER})", "**Exercise ?"),
    "equation": (
        rf"\n[> ]*\n[> ]*\$\$[^$]*?\\tag\{{(?P<number>{NUMBER})\}}",
        r"a blank line and $$ … \tag{?} $$",
    ),
}
LINK = re.compile(r"\[(?P<text>[^\[\]]+)\]\((?P<page>[\w-]+\.md)?#(?P<anchor>[\w-]+)\)")
MENTION = re.compile(
    rf"(?<!['’]s\s)(?<![Tt]heir\s)"  # "Efron's Figure 2.1" is not ours
    rf"\b(?:Result|Figure|Exercise)s?[\s>]+{NUMBER}"
    rf"|(?<!['’]s\s)(?<![\w)\]])\((?!0){NUMBER}\)"
    r"|\\tag\{"
)


@dataclass(frozen=True)
class Item:
    anchor: str
    position: int
    number: Span | None  # where its number is written; the start page's figures have none

    @property
    def kind(self) -> str:
        return self.anchor.partition("-")[0]


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        prefix = path.stem.partition("-")[0]
        self.chapter = prefix if prefix.isdecimal() else None
        self.faults: list[tuple[int, str]] = []
        prose = FENCE.sub(_blank, self.text)
        self._words = MATHS_OR_CODE.sub(_blank, prose)
        self.links = [link for link in LINK.finditer(self.text) if self._in_words(link)]
        self.anchors = ANY_ANCHOR.findall(self._words)
        self.items = sorted([*self._statements(), *self._figures()], key=lambda item: item.position)

    def mentions(self) -> Iterator[re.Match[str]]:
        """Every place that gives an item's number: in prose, in a code cell, or as a TeX tag."""
        cells = [(offset, offset + len(code)) for offset, code in python_cells(self.text)]
        for mention in MENTION.finditer(self.text):
            in_cell = any(start <= mention.start() < end for start, end in cells)
            if in_cell or self._in_words(mention) or mention[0] == r"\tag{":
                yield mention

    def where(self, position: int) -> str:
        line = self.text.count("\n", 0, position) + 1
        return f"{self.path.parent.name}/{self.path.name}:{line}"

    def _in_words(self, match: re.Match[str]) -> bool:
        return self._words[match.start()] != " "

    def _statements(self) -> Iterator[Item]:
        for anchor in filter(self._in_words, ANCHOR.finditer(self.text)):
            pattern, example = HEADINGS[anchor["kind"]]
            if heading := re.compile(pattern).match(self.text, anchor.end()):
                yield Item(anchor["anchor"], anchor.start(), heading.span("number"))
            else:
                self.faults.append((anchor.start(), f"follow this anchor with {example}"))

    def _figures(self) -> Iterator[Item]:
        for offset, code in python_cells(self.text):
            try:
                nodes = ast.walk(ast.parse(code))
            except SyntaxError as error:
                self.faults.append((offset, f"this cell is not Python: {error}"))
                continue
            for call in nodes:
                if isinstance(call, ast.Call) and ast.unparse(call.func) in FIGURE_CALLS:
                    yield from self._figure(call, code, offset)

    def _figure(self, call: ast.Call, code: str, offset: int) -> Iterator[Item]:
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        name = given.get("name")
        number = given.get("number")
        position = offset + _span(call, code)[0]
        match name, number:
            case None, None:
                pass
            case ast.Constant(str(text)), None:
                yield Item(f"figure-{text}", position, None)
            case ast.Constant(str(text)), ast.Constant(str()) as quoted:
                start, end = _span(quoted, code)
                yield Item(f"figure-{text}", position, (offset + start + 1, offset + end - 1))
            case _:
                self.faults.append((position, "write a figure's name and number as plain strings"))


def python_cells(text: str) -> Iterator[tuple[int, str]]:
    """Where each code cell starts, and its code, with its options and magics blanked out."""
    for cell in FENCE.finditer(text):
        if "{code-cell}" in cell["info"]:
            yield cell.start("code"), re.sub(r"^[:%!].*", _blank, cell["code"], flags=re.MULTILINE)


def _blank(match: re.Match[str]) -> str:
    """Replace a passage by spaces, so that positions in the text do not change."""
    return re.sub(r"[^\n]", " ", match[0])


def _span(node: ast.expr, code: str) -> Span:
    """Where a node starts and ends, in characters. Python's parser gives lines and bytes."""
    lines = code.split("\n")
    above = sum(len(line) + 1 for line in lines[: node.lineno - 1])
    start = above + len(lines[node.lineno - 1].encode()[: node.col_offset].decode())
    return start, start + len(ast.get_source_segment(code, node) or "")
