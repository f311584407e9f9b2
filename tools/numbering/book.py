"""Number the items of every page in order, and report where a page gives another number."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.numbering.page import NUMBER, Item, Page, Span

# The part of a link's text that names its target, as in "[step 2 of Result 4.1]" or "[(1.2)]".
NAMING = re.compile(
    rf"\b(?P<kind>Result|Figure|Exercise)s?[\s>]+(?P<number>{NUMBER})"
    rf"|(?<!\w)\((?P<tag>{NUMBER})\)|^(?P<alone>{NUMBER})$"
)


@dataclass(frozen=True)
class Target:
    page: Page
    item: Item
    number: str | None

    @property
    def name(self) -> str:
        """Such as "Result 2.1"."""
        number = f"({self.number})" if self.item.kind == "equation" else self.number or ""
        return f"{self.item.kind.capitalize()} {number}".strip()


@dataclass(frozen=True)
class Problem:
    page: Page
    span: Span
    message: str
    repair: str | None = None  # the text to write over the span, if only one is possible

    def __str__(self) -> str:
        return f"{self.page.where(self.span[0])}: {self.message}"


class Book:
    def __init__(self, paths: Iterable[Path]) -> None:
        self.pages = [Page(path) for path in sorted(paths)]
        self._numbered = {page: list(_number(page)) for page in self.pages}
        self.targets: dict[str, Target] = {}
        for targets in self._numbered.values():
            for target in targets:
                self.targets.setdefault(target.item.anchor, target)

    def problems(self, page: Page) -> list[Problem]:
        found = [Problem(page, (position, position), fault) for position, fault in page.faults]
        found += [*self._in_items(page), *self._in_links(page), *self._bare_mentions(page)]
        return sorted(found, key=lambda problem: problem.span)

    def repaired(self, page: Page) -> str:
        text = page.text
        for problem in reversed(self.problems(page)):
            if problem.repair is not None:
                text = text[: problem.span[0]] + problem.repair + text[problem.span[1] :]
        return text

    def _in_items(self, page: Page) -> Iterator[Problem]:
        for target in self._numbered[page]:
            item = target.item
            first = self.targets[target.item.anchor]
            here = (item.position, item.position)
            if first is not target:
                earlier = first.page.where(first.item.position)
                yield Problem(page, here, f"the anchor {item.anchor} is also at {earlier}")
            if item.number is None:
                if page.chapter:
                    yield Problem(page, here, f'{item.anchor} has no number; add number="?"')
            elif target.number is None:
                yield Problem(page, here, f"{item.anchor} has a number, but is in no chapter")
            elif (written := page.text[slice(*item.number)]) != target.number:
                message = f"{item.anchor} is numbered {written}, but should be {target.number}"
                yield Problem(page, item.number, message, target.number)

    def _in_links(self, page: Page) -> Iterator[Problem]:
        for link in page.links:
            anchor = link["anchor"]
            naming = NAMING.search(link["text"])
            target = self.targets.get(anchor)
            if target is None:
                if naming:  # Sphinx checks the links that give no number
                    yield Problem(page, link.span(), f"no page has the anchor {anchor}")
                continue
            if (link["page"] or page.path.name) != target.page.path.name:
                span = (link.end("text") + len("]("), link.start("anchor") - len("#"))
                home = target.page.path.name
                yield Problem(page, span, f"{anchor} is in {home}", home)
            if naming is None:
                continue
            group = str(naming.lastgroup)
            kind = {"number": naming["kind"], "tag": "equation", "alone": target.item.kind}[group]
            start, end = (link.start("text") + offset for offset in naming.span(group))
            message = f"the link says {' '.join(naming[0].split())}, but leads to {target.name}"
            if kind.lower() != target.item.kind:
                yield Problem(page, (start, end), message)
            elif naming[group] != target.number:
                yield Problem(page, (start, end), message, target.number)

    def _bare_mentions(self, page: Page) -> Iterator[Problem]:
        accounted = [link.span() for link in page.links]
        accounted += [item.number for item in page.items if item.number]
        for mention in page.mentions():
            if not any(
                start <= mention.end() and mention.start() < end for start, end in accounted
            ):
                remedy = "add one, or in a cell refer to it in words"
                yield Problem(
                    page, mention.span(), f"{mention[0]!r} has no anchor or link; {remedy}"
                )


def _number(page: Page) -> Iterator[Target]:
    counts: Counter[str] = Counter()
    for item in page.items:
        counts[item.kind] += 1
        yield Target(page, item, page.chapter and f"{page.chapter}.{counts[item.kind]}")
