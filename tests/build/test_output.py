"""One build of a tiny book, under the conditions of somebody else's machine."""

import json
import re
from zipfile import ZipFile

import nbformat
import pytest
from bs4 import BeautifulSoup

from advsnr.book._claims import CLAIMS
from tests.build.tiny_book import SNR_CHECK, TinyBook, cell, notebook
from tools.cells import code_of
from tools.sphinx_ext.notebooks import first_cells

REPOSITORY = "https://github.com/example/example"
SIMULATED = 'book.check("lda-bayes-risk", "Noise", computed=[0.1] * 10, expected=0, se=1)'
FIGURE = 'book.show(*book.panels(), name="axes", number="1.1", caption="Axes.", alt="")'
THREADS = """\
from threadpoolctl import threadpool_info
print("threads:", {pool["num_threads"] for pool in threadpool_info()})"""
REPORTS = ("ledger-totals", "ledger", "provenance", "audit", "downloads")


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    chapter = notebook(
        cell('"A stray" + " value"\nimport matplotlib.pyplot', "setup"),
        cell("SIZE = 10", "parameters"),
        cell(SNR_CHECK),
        "See [chapter\ntwo](2-two.md) and the [reports](reports.md).",
        '<details class="check-notes"><summary>How</summary>\n\nWith noise.\n\n</details>',
        cell("unused = 1", "check"),
        cell(f"{SIMULATED}\n{SIMULATED}", "check"),
        "## Unknown σ\n\n**Optional.** For the curious.\n\n+++\n\nFolded prose.",
        cell(FIGURE, "hide-input"),
        "## Exercises",
        cell("key = {'expected': 1}", "setup"),
        cell("# Your answer\n\n  # goes here", "answer"),
        cell("starter = ...  # yours\nprint('not', 'answered')", "answer"),
        cell(THREADS, "hide-cell"),
    )
    reports = "# Reports\n\n" + "".join(f":::{{{name}}}\n:::\n\n" for name in REPORTS)
    pages = {"1-one": chapter, "2-two": notebook(cell("pass")), "reports": reports}
    book = TinyBook(tmp_path_factory.mktemp("book"), pages)
    config = book.root / "_config.yml"
    config.write_text(re.sub(r"  url: .*", f"  url: {REPOSITORY}", config.read_text()))

    home = tmp_path_factory.mktemp("home")
    kernel = home / "kernels" / "python3" / "kernel.json"
    kernel.parent.mkdir(parents=True)
    kernel.write_text(json.dumps({"argv": ["false"], "display_name": "Mine", "language": "python"}))
    for folder in (home, home / "stylelib", home / "profile_default"):
        folder.mkdir(exist_ok=True)
    for file in ("matplotlibrc", "stylelib/old.mplstyle"):
        (home / file).write_text("text.usetex: True\nsavefig.frameon: True\n")
    (home / "profile_default" / "ipython_config.py").write_text(
        'c.InteractiveShell.ast_node_interactivity = "all"'
    )
    (home / "startup.py").write_text("1 / 0")
    run = book.build(
        IPYTHONDIR=str(home),
        MATPLOTLIBRC=str(home),
        MPLBACKEND="unheard-of",
        PYTHONSTARTUP=str(home / "startup.py"),
        JUPYTER_DATA_DIR=str(home),
        JUPYTER_PREFER_ENV_PATH="0",
        MPLCONFIGDIR=str(home),
        OPENBLAS_NUM_THREADS="2",
        PATH="/usr/bin:/bin",
        ADVSNR_SEED="7",
        LC_ALL="C",
        PYTHONCOERCECLOCALE="0",
        PYTHONUTF8="0",
    )
    assert run.returncode == 0, run.stderr
    assert "WARNING" not in run.stderr
    return book


def test_claims_follow_the_register_and_link_to_their_cells(book):
    checks = json.loads((book.site / "claims.json").read_text(encoding="utf-8"))
    assert [(check["id"], check["verdict"], check["chapter"]) for check in checks] == [
        ("lda-bayes-risk", "holds", "1-one"),
        ("lda-bayes-risk", "holds", "1-one"),
        ("advsnr-below-snr", "holds", "1-one"),
    ]
    assert len({check["url"] for check in checks}) == 3
    for check in checks:
        assert f'id="{check["url"].partition("#")[2]}"' in book.page("1-one")
        assert f'href="../{check["url"]}"' in book.page("reports")


def test_the_ledger_escapes_text_and_shows_controls(book):
    assert "&lt;b&gt;SNR&lt;/b&gt;" in book.page("reports")
    assert "<i>Rejects:</i> half." in book.page("reports")


def test_the_false_alarm_bound_counts_only_simulated_comparisons(book):
    assert "make 20 comparisons" in book.page("reports")
    assert "no more than 1.1e-05" in book.page("reports")  # 20 × 2Q(5)


def test_a_claim_without_a_check_gets_no_verdict(book):
    assert ">2 hold<" in book.page("index")
    assert f">{len(CLAIMS) - 2} unchecked<" in book.page("index")


def test_provenance_needs_no_git(book):
    assert "not a git checkout" in book.page("reports")
    assert "<th>Seed</th><td>7</td>" in book.page("reports")
    assert re.search(r"1\. A chapter</a></td><td[^>]*>\d+\.\d<", book.page("reports"))


def test_the_audit_page_says_when_there_are_no_results(book):
    assert "holds no audit results" in book.page("reports")


def test_linear_algebra_runs_on_one_thread(book):
    assert "threads: {1}" in book.page("1-one")


def test_a_readers_ipython_profile_adds_no_output(book):
    assert "A stray value" not in book.page("1-one")


def test_each_fold_says_what_it_holds(book):
    folds = BeautifulSoup(book.page("1-one"), "html.parser").select("article details")
    assert [fold.summary.text for fold in folds] == [
        "Imports and settings",
        "holds <b>SNR</b>",
        "holds Noise" * 2,
        "Read this section: Unknown σ",
        "Code for Figure 1.1",
        "The solution's code",
    ]
    assert not any(fold.has_attr("open") or fold.summary.has_attr("aria-label") for fold in folds)
    setup, in_ordinary_cell, checks, optional, plot, _ = folds
    assert in_ordinary_cell.table
    assert "SIZE = 10" in setup.text
    assert all(part in checks.text for part in ("With noise.", "unused = 1", "tolerance"))
    assert "Folded prose." in optional.text
    assert "For the curious." not in optional.text
    assert optional.figure
    assert not plot.figure


def test_the_page_shows_starter_code_and_only_the_notebook_grades_it(book):
    exercises = BeautifulSoup(book.page("1-one"), "html.parser").find(id="exercises")
    starter, _ = exercises.select(".cell")
    assert "starter = ..." in starter.text
    assert not starter.find_parent("details")
    downloaded = (book.site / "downloads" / "1-one.ipynb").read_text(encoding="utf-8")
    for left_out in ("key = ", "Your answer", "not answered"):
        assert left_out in downloaded
        assert left_out not in exercises.text


def test_only_the_site_links_to_a_figures_file(book):
    link = BeautifulSoup(book.page("1-one"), "html.parser").select_one("figcaption a[download]")
    assert link["href"] == "../figures/figure-axes.svg"
    assert "Axes." in (book.site / "chapters" / link["href"]).read_text(encoding="utf-8")
    assert ".svg" not in (book.site / "downloads" / "1-one.ipynb").read_text(encoding="utf-8")
    assert "MIT licence" in book.page("1-one")


def test_github_pages_would_serve_the_folders_that_start_with_an_underscore(book):
    assert (book.site / ".nojekyll").exists()


def test_a_downloaded_notebook_stands_alone(book):
    downloaded = nbformat.read(book.site / "downloads" / "1-one.ipynb", as_version=4)
    nbformat.validate(downloaded)
    _, _, links, optional, *_ = (c for c in downloaded.cells if c.cell_type == "markdown")
    install, setup, settings, in_sight, _, checks, plot, *_, solution = code_of(downloaded)
    [wheel] = (book.site / "downloads").glob("*.whl")
    assert install.source.startswith("%pip install")
    assert in_sight.outputs
    assert "jupyter" not in {**in_sight.metadata, **settings.metadata}
    assert "[chapter\ntwo](2-two.ipynb) and the reports (on the book's site)." in links.source
    for folded in (setup, checks, plot):
        assert folded.metadata.jupyter == {"source_hidden": True, "outputs_hidden": False}
    assert checks.source.startswith("# Code for the checks\n")
    assert optional.metadata["jp-MarkdownHeadingCollapsed"]
    assert solution.metadata.jupyter == {"source_hidden": True, "outputs_hidden": True}
    with ZipFile(book.site / "downloads" / "advsnr-notebooks.zip") as bundle:
        assert bundle.namelist() == [wheel.name, "1-one.ipynb", "2-two.ipynb"]


def test_one_setting_names_the_repository_everywhere(book):
    command = f"advsnr[book] @ git+{REPOSITORY}"
    assert command in (book.site / "downloads" / "1-one.ipynb").read_text(encoding="utf-8")
    assert command in book.page("reports")
    assert "mybinder.org/v2/git/https%3A%2F%2Fgithub.com%2Fexample" in book.page("1-one")


def test_without_a_repository_a_notebook_says_how_to_install_the_wheel():
    [note] = first_cells("advsnr.whl", repository="")
    assert 'pip install "./advsnr.whl[book]"' in note.source
    assert "git+" not in note.source
