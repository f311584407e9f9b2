"""Each rule of tests/site/rules.py is broken by the smallest chapter that should break it."""

import pytest

from tests.build.tiny_book import cell, notebook
from tests.site.replay import INVITATION, Replay
from tests.site.rules import broken_rules

KEY = 'key = {"expected": 2, "hint": "Add.", "mistakes": {"Not times.": 1}}'
GRADE = "book.grade({}, **key)"


def check(computed, what="A bound"):
    return cell(
        f'book.check("advsnr-below-snr", "{what}", computed={computed}, at_most=9)', "check"
    )


@pytest.fixture
def broken(tmp_path):
    def broken(*cells, number=7):
        imports = cell("from advsnr import book", "setup")
        settings = cell(f"{INVITATION}\nSEED = 0\nEPS = 1", "parameters")
        page = tmp_path / "page.md"
        page.write_text(notebook(imports, settings, *cells), encoding="utf-8")
        return "\n".join(broken_rules(Replay(page), number))

    return broken


def test_a_chapter_can_keep_every_rule(broken):
    assert not broken(
        cell("def double(x):\n    return 2 * x"),
        cell("figure = double(EPS)", "hide-input"),
        check("double(SEED)", "double() against a bound"),
        cell(KEY, "setup"),
        cell(GRADE.format("..."), "answer"),
        cell(GRADE.format("1 + 1"), "hide-cell"),
    )


@pytest.mark.parametrize(
    ("cells", "rule"),
    [
        ([check("EPS")], "depends on ['EPS']"),
        ([cell("budget = 1"), check("budget")], "depends on ['budget']"),
        (
            [cell("a = 1"), cell("b = []\nb.append(a)", "hide-input"), check("b")],
            "depends on ['a']",
        ),
        ([cell("def f():\n    return EPS"), check("f()", "f()")], "depends on ['EPS']"),
        ([cell("def f():\n    return 1"), check("f()")], "tests ['f']"),
        ([check("1", "f() against a bound")], "names ['f']"),
        ([cell("a = 1"), cell("a = 2", "check"), check("a")], "takes a, which is bound by"),
        ([cell("ball = EPS", "setup"), cell("ball", "hide-input")], "another cell made from"),
        ([cell("def f(e=EPS): ..."), cell("f()", "hide-input")], "another cell made from"),
        ([cell("print(1)", "answer")], "is not quiet"),
        ([cell(KEY, "setup"), cell(GRADE.format("..."), "answer")], "with the same keys"),
        ([cell(KEY, "setup"), cell(GRADE.format(3), "hide-cell")], "is graded 'not yet. Add.'"),
        ([cell(KEY.replace("1}", "2}"), "setup"), cell(GRADE.format(2), "hide-cell")], "'right'"),
    ],
)
def test_a_broken_rule_is_reported(broken, cells, rule):
    assert rule in broken(*cells)


def test_the_papers_chapters_need_something_to_build(broken):
    assert "no exercise has a function" in broken(number=6)
