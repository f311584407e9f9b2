from html import unescape

import numpy as np
import pandas as pd
import pytest

from advsnr import book
from advsnr.book._check import METADATA_KEY
from advsnr.book._claims import CLAIMS

CLAIM = "lda-bayes-risk"
NAMED = pd.Series([1.0, 2.0], index=["a", "b"])
TABLE = pd.DataFrame([[1.0, 2.0], [3.0, 4.0]], pd.Index([10, 20], name="n"), ["a", "b"])
MASKED = np.ma.array([1.0, 2.0], mask=[False, True])


@pytest.mark.parametrize(
    ("claimed", "passing", "failing"),
    [
        ({"expected": 1}, 1, 1 + 1e-15),
        ({"expected": 1, "se": 0.1}, [0.51, 1.49], [1, 1.51]),
        ({"expected": -10, "rtol": 0.1}, -10.9, -8.9),
        ({"expected": [1, 2], "atol": [0.5, 0]}, [1.4, 2], [1, 2.1]),
        ({"at_least": 1, "atol": 0.1}, [0.95, 99], [0.85, 99]),
        ({"at_most": 1}, [-99, 1], [-99, 1.01]),
        ({"at_most": 1}, 0, np.nan),
        ({"at_most": 1}, 0, -np.inf),
        ({"at_least": 1}, 2, [2, np.inf]),
        ({"at_least": [1, 2]}, 2, 1.5),
        ({"expected": [[1], [2]]}, [[1, 1, 1], [2, 2, 2]], [[1, 1, 1], [2, 2, 1]]),
        ({"expected": NAMED}, pd.Series([1, 2]), pd.Series([2, 1])),
    ],
)
def test_a_check_passes_within_its_tolerance_and_raises_beyond(
    displayed, claimed, passing, failing
):
    book.check(CLAIM, "inside", computed=passing, **claimed)
    with pytest.raises(AssertionError, match=f"claim {CLAIM}: FAILED"):
        book.check(CLAIM, "outside", computed=failing, **claimed)
    assert [metadata[METADATA_KEY]["what"] for _, metadata in displayed] == ["inside"]


def test_the_output_shows_the_tightest_comparison_and_writes_no_file(
    displayed, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    book.check("figure-1", "<b>", computed=[2, 2, 2.25, 2, 2], expected=2, se=0.1)
    [(bundle, _)] = displayed
    assert "qualified (simulated)" in bundle["text/plain"]
    assert "expected 2, computed 2.25, tolerance 0.5" in bundle["text/plain"]
    assert "&lt;b&gt;" in bundle["text/html"]
    assert not list(tmp_path.iterdir())


def test_a_control_that_passes_marks_the_check_as_weak(displayed):
    book.check(CLAIM, "", computed=1, expected=1, atol=0.5, controls={"far": 2, "near": 1.2})
    [(bundle, metadata)] = displayed
    assert [control["rejected"] for control in metadata[METADATA_KEY]["controls"]] == [True, False]
    assert "weak" in bundle["text/html"]


@pytest.mark.parametrize(
    ("claim", "arguments", "cause"),
    [
        ("unheard-of", {"expected": 1}, "not in the ledger"),
        (CLAIM, {}, "exactly one"),
        (CLAIM, {"expected": 1, "at_most": 1}, "exactly one"),
        (CLAIM, {"expected": 1, "se": np.inf}, "se contains"),
        (CLAIM, {"expected": 1, "atol": -1}, "atol is -1"),
        (CLAIM, {"expected": 1, "computed": []}, "is empty"),
        (CLAIM, {"expected": 1, "evidence": "proved"}, "evidence is"),
        (CLAIM, {"expected": 1, "se": [1, 2]}, "se has shape"),
        (CLAIM, {"expected": 1, "labels": ["a", "b"]}, "2 names for 1 comparisons"),
    ],
)
def test_a_check_that_could_not_fail_is_refused(claim, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        book.check(claim, "", **{"computed": 1} | arguments)


@pytest.mark.parametrize("argument", ["computed", "expected", "se", "atol", "rtol", "controls"])
@pytest.mark.parametrize(
    ("sound", "faulty", "cause"),
    [
        ([1, 2], MASKED, "masked"),
        ([1, 2], [1, np.ma.masked], "masked"),
        ([[1, 2]], [MASKED], "masked"),
        ([1, 2], np.array([1, 2 + 1j]), "complex"),
        ([1, 2], np.array([1, np.complex128(2 + 1j)], dtype=object), "complex"),
        (NAMED, NAMED[::-1], "another order"),
        (NAMED, NAMED.rename(str.upper), "other labels"),
        (pd.Series([2, 1]), pd.Series([2, 1]).sort_values(), "another order"),
        (TABLE, TABLE[::-1], "another order"),
        (TABLE, TABLE[["b", "a"]], "another order"),
        (TABLE, NAMED[::-1], "another order"),
        (TABLE, [NAMED, NAMED[::-1]], "another order"),
        (np.ones(4), np.ones((3, 1)), "shape"),
        (np.ones(4), np.ones((4, 1)), "shape"),
    ],
)
def test_values_that_would_be_misread_are_refused(argument, sound, faulty, cause):
    given = {"controls": {"wrong": faulty}} if argument == "controls" else {argument: faulty}
    with pytest.raises(ValueError, match=cause) as refusal:
        book.check(CLAIM, "", **{"computed": sound, "expected": sound} | given)
    assert argument.removesuffix("s") in str(refusal.value)


@pytest.mark.parametrize(
    ("arguments", "labels"),
    [
        ({"computed": [1, 2]}, ["", ""]),
        ({"computed": pd.Series([1, 2])}, ["", ""]),
        ({"computed": NAMED}, ["a", "b"]),
        ({"computed": [1, 2], "se": NAMED}, ["a", "b"]),
        ({"computed": NAMED, "labels": ["ℓ₂", "ℓ∞"]}, ["ℓ₂", "ℓ∞"]),
        ({"computed": NAMED.set_axis(pd.Index([10**8, np.inf], name="n"))}, ["n = 1e+08", "n = ∞"]),
        ({"computed": TABLE}, ["n = 10, a", "n = 10, b", "n = 20, a", "n = 20, b"]),
        ({"computed": TABLE.stack()[:2]}, ["n = 10, a", "n = 10, b"]),
        ({"computed": [[0, 0, 0], [0, 4, 0]], "labels": list("abcdef")}, ["e"]),
    ],
)
def test_rows_say_what_they_are(displayed, arguments, labels):
    book.check(CLAIM, "", at_most=5, **arguments)
    [(bundle, metadata)] = displayed
    assert [row["label"] for row in metadata[METADATA_KEY]["rows"]] == labels
    for label in filter(None, labels):
        assert f">{label}</th>" in bundle["text/html"]
        assert f"{label}: expected" in bundle["text/plain"]


def test_text_stays_text(displayed):
    book.check(CLAIM, "<i>", computed=1, expected=1, labels=["<i>"], controls={"<i>": 2})
    [(bundle, _)] = displayed
    assert bundle["text/html"].count("&lt;i&gt;") == 3


def test_a_qualified_card_gives_the_reason_and_no_link_that_a_notebook_cannot_follow(displayed):
    book.check("figure-1", "", computed=1, expected=1)
    [(bundle, _)] = displayed
    assert CLAIMS["figure-1"].qualification in bundle["text/plain"]
    assert CLAIMS["figure-1"].qualification in unescape(bundle["text/html"])
    assert "ledger" in bundle["text/html"]
    assert "href" not in bundle["text/html"]


def test_a_record_keeps_its_released_fields(displayed):
    book.check("figure-1", "What", computed=[1, 2], at_most=3, se=0.5, controls={"wrong": 9})
    [(_, metadata)] = displayed
    record, claim = metadata["advsnr_check"], CLAIMS["figure-1"]
    released = {
        "id": "figure-1",
        "verdict": "qualified",
        "statement": claim.statement,
        "source": claim.source,
        "qualification": claim.qualification,
        "what": "What",
        "evidence": "simulated",
        "relation": "≤",
        "comparisons": 2,
        "controls": [{"name": "wrong", "rejected": True}],
    }
    assert {name: record[name] for name in released} == released
    rows = [(row["expected"], row["computed"], row["tolerance"]) for row in record["rows"]]
    assert rows == [(3, 1, 2.5), (3, 2, 2.5)]


def test_one_variable_sets_the_seed(monkeypatch):
    monkeypatch.delenv("ADVSNR_SEED", raising=False)
    assert book.seed() == 0
    monkeypatch.setenv("ADVSNR_SEED", "7")
    assert book.seed() == 7
    monkeypatch.setenv("ADVSNR_SEED", "-1")
    with pytest.raises(ValueError, match="ADVSNR_SEED"):
        book.seed()


def test_a_failure_points_to_the_readers_function_and_not_to_the_claim():
    with pytest.raises(AssertionError, match=r"risk\(\) and attack\(\) gave.*An edit") as failure:
        book.check(CLAIM, "risk() after attack(), against Q(F(w))", computed=2, expected=1)
    assert "FAILED" not in str(failure.value)
    assert "expected 1, computed 2" in str(failure.value)
