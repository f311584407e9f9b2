"""Two builds agree through rounding, and in nothing more."""

import copy
import json

import pytest

from tools import compare as tool
from tools.compare import compare, read_checks


def check(number, relation, expected, computed, tolerance):
    row = {"label": "n = 10", "expected": expected, "computed": computed, "tolerance": tolerance}
    return {
        "url": f"chapters/1-one.html#check-claim-{number}",
        "seed": 0,
        "verdict": "holds",
        "what": "One against another",
        "relation": relation,
        "comparisons": 9,
        "rows": [row],
        "controls": [{"name": "half", "rejected": True}],
    }


OURS = [
    check(1, "=", 0.5, 0.501, 0.01),
    check(2, "≤", 1e-7, 3e-11, 0.0),
    check(3, "≥", 0.0, 0.0, 0.0),
    check(4, "=", 1e-30, 1e-30, 1e-36),
]


def changed(number, row=(), **fields):
    theirs = copy.deepcopy(OURS)
    theirs[number - 1].update(fields)
    theirs[number - 1]["rows"][0].update(row)
    return theirs


@pytest.mark.parametrize(
    "theirs",
    [
        OURS,
        changed(1, {"computed": 0.501 + 3e-16}),
        changed(2, {"computed": 8e-11}),
        changed(3, {"computed": 4e-16}),
        changed(1, {"label": "n = 20", "expected": 0.2, "computed": 0.2}),
        changed(1, what="In other words"),
    ],
)
def test_rounding_and_wording_are_no_disagreement(theirs):
    assert compare(OURS, theirs).summary().startswith("The builds agree. They share 4 checks.")


@pytest.mark.parametrize(
    ("theirs", "reported"),
    [
        (changed(1, verdict="qualified"), "'holds' here, and 'qualified' there"),
        (changed(1, comparisons=8), "9 here, and 8 there"),
        (changed(1, controls=[{"name": "half", "rejected": False}]), "and not rejected there"),
        (changed(1, controls=[]), "and absent there"),
        (changed(1, {"computed": 0.531}), "3 times the tolerance"),
        (changed(1, {"computed": 0.531, "tolerance": 1}), "3 times the tolerance"),
        (changed(1, {"expected": float("nan")}), "nan there"),
        (changed(2, {"computed": 1e-6}), "check-claim-2: the computed value"),
        (changed(3, {"computed": -1e-6}), "check-claim-3: the computed value"),
        (changed(4, {"expected": 2e-30}), "check-claim-4: the expected value"),
        (OURS[1:], "1-one, check-claim-1: only this build has it"),
        ([*OURS, check(5, "=", 1, 1, 0)], "only the other build has it"),
    ],
)
def test_each_kind_of_disagreement_is_named(theirs, reported):
    [disagreement] = compare(OURS, theirs).disagreements
    assert reported in disagreement


def test_the_largest_difference_is_given_relative_to_its_tolerance():
    summary = compare(OURS, changed(1, {"computed": 0.503})).summary()
    assert summary.endswith("0.2 times its tolerance, in 1-one, check-claim-1.")


def test_under_another_seed_only_the_outcomes_count():
    theirs = [check | {"seed": 1} for check in changed(1, {"expected": 0.9, "computed": 0.9})]
    assert "agree. They share 4 checks. Their seeds differ" in compare(OURS, theirs).summary()
    theirs[0]["verdict"] = "qualified"
    assert compare(OURS, theirs).disagreements


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_older_file_is_read_however_it_was_saved(tmp_path, encoding):
    older = [{name: check[name] for name in check if name != "seed"} for check in OURS]
    (tmp_path / "theirs.json").write_text(json.dumps(older, ensure_ascii=False), encoding)
    assert read_checks(tmp_path / "theirs.json") == OURS


@pytest.mark.parametrize("text", ["", "<html>", '{"faults": []}', '[{"id": "x"}]', "[1]"])
def test_another_kind_of_file_is_refused(tmp_path, text):
    (tmp_path / "theirs.json").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=r"theirs\.json is not the claims\.json"):
        read_checks(tmp_path / "theirs.json")


@pytest.mark.parametrize(("name", "status"), [("claims", 0), ("fewer", 1), ("missing", 2)])
def test_the_command_fails_only_if_it_has_cause(tmp_path, monkeypatch, name, status):
    (tmp_path / "claims.json").write_text(json.dumps(OURS), "utf-8")
    (tmp_path / "fewer.json").write_text(json.dumps(OURS[1:]), "utf-8")
    monkeypatch.setattr(tool, "SITE", tmp_path)
    monkeypatch.setattr("sys.argv", ["compare", str(tmp_path / f"{name}.json")])
    with pytest.raises(SystemExit) as ending:
        tool.main()
    assert ending.value.code == status
