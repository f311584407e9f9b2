"""The search for defects, which test_pages.py relies on, finds those that are planted."""

import shutil

import pytest

from tests.site.visiting import DEFECTS, visit
from tools import SITE

SOLVER = "chapters/solver.html"


@pytest.fixture(scope="module")
def page(browser):
    with visit(browser, SOLVER, width=390) as page:
        yield page


@pytest.mark.parametrize(
    ("html", "defect"),
    [
        ("<p>$x^2$</p>", "unrendered maths"),
        ('<img alt="none" src="data:image/png;base64,AAAA">', "broken image"),
        ('<div style="width:900px">wide</div>', "scrolls sideways"),
        ('<blockquote><a style="color:#0a7d91">4.4 to 1</a></blockquote>', "low contrast"),
        (r'<div class="math">\[\hspace{21em} x \tag{1.1}\]</div>', "cut off"),
        (r'<p><span class="math">\(\hspace{25em} x\)</span></p>', "cut off"),
        (r'<div class="math">\[\nosuchmacro\]</div>', "bad maths"),
        (f'<div style="overflow:auto">{"wide" * 40}</div>', "no sign that it scrolls"),
        ('<table><thead><th style="text-align:right">a<tbody><td>1', "not aligned"),
        (f'<div class="advsnr-check-evidence">{"wide" * 40}</div>', "a check does not fit"),
    ],
)
def test_a_planted_defect_is_found(page, html, defect):
    page.locator("article").evaluate("(article, html) => article.innerHTML = html", html)
    page.evaluate("async () => { await MathJax.typesetPromise(); }")
    assert defect in " ".join(page.evaluate(DEFECTS))


def test_a_missing_piece_of_mathjax_is_noticed(browser, tmp_path):
    shutil.copytree(SITE / "_static", tmp_path / "_static")
    (tmp_path / "chapters").mkdir()
    shutil.copy(SITE / SOLVER, tmp_path / SOLVER)
    next(tmp_path.rglob("MathJax_Math-Italic.woff")).unlink()
    with (
        pytest.raises(AssertionError, match="ERR_FILE_NOT_FOUND"),
        visit(browser, SOLVER, base=tmp_path.as_uri()) as page,
    ):
        page.evaluate(DEFECTS)
