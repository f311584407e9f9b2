"""The audit's faults still apply, and its verdicts can go either way."""

import numpy as np
import pytest

from tests.build.tiny_book import SNR_CHECK, TINY_SNR, TinyBook, cell, notebook
from tools import ROOT
from tools.audit.__main__ import audit
from tools.audit.faults import FAULTS, Fault
from tools.audit.shortfalls import build_shortfalls
from tools.build import find_page
from tools.cells import code_of, read_notebook
from tools.compare import compare
from tools.sphinx_ext.templating import TEMPLATES


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_each_fault_has_one_place_in_the_package_and_a_chapter(fault):
    file = fault.locate(ROOT)
    source = file.read_text(encoding="utf-8")
    if file.suffix == ".md":
        source = "\n".join(cell.source for cell in code_of(read_notebook(file)))
    assert fault.old in source
    assert fault.new != fault.old
    compile(source.replace(fault.old, fault.new), fault.name, "exec")
    assert find_page(str(fault.chapter)).exists()


@pytest.mark.parametrize("text", ["import numpy as np", "no such text"])
def test_a_fault_without_exactly_one_place_is_refused(text):
    with pytest.raises(ValueError, match=r"'vague' occurs \d+ times"):
        Fault("vague", 1, text, "").locate(ROOT)


def test_only_a_failed_claim_catches_a_fault_and_the_page_reports_the_rest(tmp_path):
    TinyBook(tmp_path, {"1-one": notebook(cell(SNR_CHECK))})
    faults = [
        Fault("wrong <i>", 1, TINY_SNR, "30.0"),
        Fault("harmless", 1, TINY_SNR, "10.0"),
        Fault("crash", 1, TINY_SNR, "1 / 0"),
    ]
    results = audit(tmp_path, faults, seeds=(0,))
    assert [fault["caught_by"] for fault in results["faults"]] == ["advsnr-below-snr", None, None]
    assert results["shortfalls"][:3] == [
        "No claim caught the fault 'harmless': the chapter passed",
        "No claim caught the fault 'crash': ZeroDivisionError: division by zero",
        "Under seed 0, no cell checked lda-bayes-risk",
    ]
    assert TINY_SNR in (tmp_path / "advsnr" / "tiny.py").read_text(encoding="utf-8")

    results["origin"] |= {"commit": "ab" * 20, "clean": False}
    [audited] = results["checks"]
    comparison = compare([audited | {"verdict": "qualified"}], [audited])
    template = TEMPLATES.get_template("audit.html")
    page = template.render(audit=results, comparison=comparison, link=str)
    assert "The builds disagree" in page
    assert f"numpy {np.__version__}" in page
    for text in ("The audit fell short", "wrong &lt;i&gt;", "#advsnr-below-snr", "1 of 1"):
        assert text in page
    assert page.count("not caught") == 2
    assert results["origin"]["date"] in page
    assert "<code>abababababab</code> with uncommitted changes" in page


def build(seed, sha256, **changes):
    passed = {"error": None, "unchecked": [], "weak_controls": []}
    return {"seed": seed, "sha256": sha256, "sha256_of_numbers": sha256, **passed, **changes}


def test_repeatable_builds_that_pass_under_every_seed_have_no_shortfall():
    assert not list(build_shortfalls([build(0, "a"), build(0, "a"), build(1, "b")]))


@pytest.mark.parametrize(
    ("second", "shortfall"),
    [
        (build(0, "b"), "gave different claims.json"),
        (build(1, "a"), "gave the same numbers"),
        (build(1, "b", weak_controls=["half"]), "control was not rejected: half"),
        ({"seed": 1, "error": "claim x: FAILED"}, "the build failed: claim x: FAILED"),
    ],
)
def test_each_way_to_fall_short_is_reported(second, shortfall):
    [reported] = build_shortfalls([build(0, "a"), second])
    assert shortfall in reported
