"""The chapters and the downloaded notebooks in a real JupyterLab."""

import re
import shutil

import jupytext
import nbformat
import pytest
from playwright.sync_api import expect

from tests.build.tiny_book import FRONT_MATTER, cell
from tests.site.lab import Lab, serving
from tests.site.playground import assert_the_keyboard_works_every_control
from tests.site.visiting import CHAPTERS
from tools import ROOT, SITE
from tools.sphinx_ext.notebooks import make_standalone

FILLER = "\n\n".join(["Far from the next part."] * 60)
SLIDER = """\
book.slider(
    lambda n: book.panels()[0], [10, 100, 1000], label="n", caption="Axes.", alt="", name="axes"
)"""
BLOCKS = [
    "# Small",
    "[Near](#result-far), [the figure](#figure-axes) and [next door](2-small.md#result-far).",
    "[A section](#the-main-line).",
    "[Into the fold](#result-folded) and [the other fold](2-small.md#result-folded).",
    FILLER,
    cell("from advsnr import book\n\nbook.use_style()", "setup"),
    cell("DIVISOR = 1", "parameters"),
    cell(SLIDER, "hide-input"),
    cell('book.check("advsnr-below-snr", "One against one", computed=1, expected=1)', "check"),
    "+++",
    "## An aside\n\n**Optional.** For the curious.",
    "+++",
    '<a id="result-folded"></a>**Folded prose.**',
    cell("quotient = 1 / DIVISOR", "hide-input"),
    "## The main line",
    FILLER,
    '> <a id="result-far"></a>**Result 1.1. Far down.**',
    "<details><summary>Solution</summary>\n\nIn words.\n\n</details>",
    cell('print("It is", 6 * 7)', "hide-cell"),
]
FOLDED_CODE = ["# Set-up", "# Code", "# Code for the checks", "# The solution's code"]
SMALL = FRONT_MATTER + "\n" + "\n\n".join(BLOCKS) + "\n"
BOTH_FORMS = pytest.mark.parametrize("small", ["chapters/1-small.md", "downloads/1-small.ipynb"])
# Each formula as MathJax understood it, with a mark where it did not.
FORMULAS = """(notebook) => [...notebook.querySelectorAll(".jp-MarkdownCell mjx-container")].map(
    (math) => math.querySelector("mjx-merror, mjx-mtext[style*=red]") ? "error"
        : math.querySelector("mjx-math").textContent
)"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    shutil.copytree(ROOT / "chapters", folder / "chapters")
    shutil.unpack_archive(SITE / "downloads" / "advsnr-notebooks.zip", folder / "downloads")
    notebooks = {name: jupytext.reads(SMALL, "md:myst") for name in ("1-small", "2-small")}
    for notebook in notebooks.values():
        notebook.cells[-1].outputs = [nbformat.v4.new_output("stream", text="It is 42\n")]
    make_standalone(notebooks, "advsnr.whl", repository="")
    for name, notebook in notebooks.items():
        (folder / "chapters" / f"{name}.md").write_text(SMALL, encoding="utf-8")
        nbformat.write(notebook, folder / "downloads" / f"{name}.ipynb")
    return folder


@pytest.fixture(scope="module")
def window(browser, folder, tmp_path_factory):
    with serving(folder, tmp_path_factory.mktemp("home")) as address, browser.new_page() as page:
        yield Lab(page, address)


@pytest.fixture
def lab(window):
    yield window
    window.close_all()


def assert_leads_to(lab, link, target):
    target.wait_for(state="attached")
    expect(target).not_to_be_in_viewport()
    lab.notebook.get_by_role("link", name=link).click()
    expect(target).to_be_in_viewport()


@pytest.mark.parametrize("name", CHAPTERS)
def test_mathematics_reads_as_written_and_every_link_has_a_target(lab, name):
    notebook = nbformat.read(SITE / "downloads" / f"{name}.ipynb", as_version=4)
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    written = [tex for _, tex in re.findall(r"(\$\$?)(.+?)\1", text, re.DOTALL)]
    lab.open(f"downloads/{name}.ipynb", kernel=False)
    formulas = lab.notebook.locator(".jp-MarkdownCell mjx-container")
    expect(formulas).to_have_count(len(written))
    for tex, shown in zip(written, lab.notebook.evaluate(FORMULAS), strict=True):
        assert shown != "error", tex
        meant = re.sub(r"\n *>", "", tex)
        assert shown.count(">") == meant.count(">") + meant.count(r"\gt"), tex
    targets = lab.notebook.locator("[data-jupyter-id]")
    ids = targets.evaluate_all("(targets) => targets.map((target) => target.dataset.jupyterId)")
    assert set(re.findall(r"\]\(#([\w-]+)\)", text)) - set(ids) == set()


def test_run_all_and_save_changes_nothing(lab, folder):
    path = f"chapters/{CHAPTERS[0]}.md"
    copied = (folder / path).stat().st_mtime_ns
    lab.open(path)
    lab.run_all()
    expect(lab.notebook.locator(".advsnr-check").first).to_be_attached()
    lab.command("docmanager:save")
    assert (folder / path).stat().st_mtime_ns > copied
    assert (folder / path).read_text(encoding="utf-8") == (ROOT / path).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["ledger", "api", "bibliography", "audit", "reproducing"])
def test_a_page_of_prose_opens(lab, name):
    title = (ROOT / "chapters" / f"{name}.md").read_text(encoding="utf-8").partition("\n")[0]
    lab.open(f"chapters/{name}.md")
    expect(lab.notebook.locator("h1")).to_contain_text(title.removeprefix("# "))
    lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.ready; }")
    expect(lab.page.locator(".jp-Dialog")).to_have_count(0)


@BOTH_FORMS
def test_code_and_answers_stay_folded_until_asked_for(lab, small):
    lab.open(small)
    answer = lab.notebook.get_by_text("It is 42")
    for step in (lambda: None, lab.run_all):
        step()
        lab.notebook.locator(".jp-Cell").last.scroll_into_view_if_needed()
        folds = lab.notebook.locator(".jp-InputPlaceholder")
        expect(folds.filter(visible=True)).to_contain_text(FOLDED_CODE)
        expect(answer).to_be_hidden()
        expect(lab.notebook.locator("strong", has_text="Folded prose.")).to_be_hidden()
    lab.notebook.locator("figure").scroll_into_view_if_needed()
    expect(lab.notebook.locator("figure")).to_be_visible()
    lab.notebook.get_by_text("# The solution's code").click()
    expect(answer).to_be_visible()


@pytest.mark.parametrize("code", ["1 / DIVISOR", "6 * 7"], ids=["optional section", "solution"])
def test_an_error_in_a_fold_shows(lab, folder, code):
    path = f"chapters/error-{len(code)}.md"
    (folder / path).write_text(SMALL.replace(code, "1 / 0"), encoding="utf-8")
    lab.open(path)
    lab.run_all(errors=1)
    expect(lab.notebook.locator(".jp-OutputArea").get_by_text("division by zero")).to_be_visible()


@pytest.mark.parametrize(
    ("small", "link"),
    [
        ("chapters/1-small.md", "Into the fold"),
        ("downloads/1-small.ipynb", "Into the fold"),
        ("downloads/1-small.ipynb", "the other fold"),
    ],
)
def test_a_link_leads_to_its_optional_section(lab, small, link):
    lab.open(small, kernel=False)
    assert_leads_to(lab, link, lab.notebook.locator("h2", has_text="An aside"))
    lab.notebook.get_by_text("cells hidden").click()
    expect(lab.notebook.locator("strong", has_text="Folded prose.")).to_be_visible()


@BOTH_FORMS
def test_an_arrow_key_moves_a_slider(lab, small):
    lab.open(small)
    lab.run_all()
    slider = lab.notebook.locator("input[type=range]")
    slider.click(position={"x": 3, "y": 8})
    for key, reading in [("ArrowRight", "100"), ("ArrowUp", "1000"), ("ArrowLeft", "100")]:
        lab.page.keyboard.press(key)
        expect(lab.notebook.locator("output")).to_have_text(reading)
    lab.notebook.get_by_role("link", name="the figure").click()
    expect(slider).to_be_in_viewport()


def test_the_keyboard_works_the_playground(lab, folder):
    """The notebook is alone in its folder, as a download is, and must still find the page."""
    notebook = jupytext.read(ROOT / "chapters" / "2-adversarial-snr.md")
    [last] = [i for i, cell in enumerate(notebook.cells) if 'name="playground"' in cell.source]
    del notebook.cells[last + 1 :]
    (folder / "alone").mkdir()
    nbformat.write(notebook, folder / "alone" / "opening.ipynb")
    lab.open("alone/opening.ipynb")
    lab.run_all()
    assert_the_keyboard_works_every_control(lab.page)


@pytest.mark.parametrize(
    ("small", "link", "target"),
    [
        ("chapters/1-small.md", "Near", "1-small.md"),
        ("downloads/1-small.ipynb", "Near", "1-small.ipynb"),
        ("downloads/1-small.ipynb", "next door", "2-small.ipynb"),
    ],
)
def test_a_link_leads_to_its_anchor(lab, small, link, target):
    lab.open(small, kernel=False)
    statement = lab.notebook.locator("blockquote")
    assert_leads_to(lab, link, statement)
    expect(lab.page.locator(".lm-DockPanel-tabBar .lm-mod-current")).to_contain_text(target)
    expect(statement).to_be_in_viewport()  # in that tab, since both notebooks have one


@BOTH_FORMS
def test_a_link_leads_to_its_heading(lab, small):
    lab.open(small, kernel=False)
    assert_leads_to(lab, "A section", lab.notebook.locator("h2", has_text="The main line"))


def test_no_cell_has_a_guessed_height(lab):
    """By default JupyterLab guesses for the cells out of sight, and a link lands screens away."""
    lab.open("chapters/1-small.md", kernel=False)
    expect(lab.notebook.locator(".jp-Cell").last).to_have_css("contain-intrinsic-size", "none")
