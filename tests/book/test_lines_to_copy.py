"""The last two cells of chapter 7, run as they stand on the files that readers have."""

import re
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold

import advsnr
from tools import ROOT
from tools.cells import code_of, read_notebook

JOB, DIAGNOSTICS = code_of(read_notebook(ROOT / "chapters" / "7-your-own-data.md"))[-2:]

POINTS, SIGNS = advsnr.GaussianModel([0.9, 0.5, 0.2], cov=1.0).sample(120, rng=0)
SAMPLE = pd.DataFrame(POINTS.round(3), columns=["age", "size", "dose"]).assign(
    diagnosis=np.where(SIGNS > 0, "ill", "well")
)
CSV = SAMPLE.to_csv(index=False, lineterminator="\n")


def edited(code, pattern, new):
    [old] = re.findall(pattern, code)
    return code.replace(old, new)


@pytest.fixture
def run(tmp_path, capsys):
    """Run both cells on a file, with the edits that the chapter invites."""

    def run(
        content, label="diagnosis", dropped=(), budget="", priors=None, saved_as="utf-8", **how
    ):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        path = tmp_path / "mine.csv"
        path.write_bytes(text.encode(saved_as))
        code = edited(JOB.source, 'label = "diagnosis"', f"label = {label!r}")
        code = edited(code, r"\[label\]\)", f"{[label, *dropped]})")
        code = edited(code, "# Set your own budgets here.*", budget)
        code = edited(code, "priors=None", f"priors={priors}")
        code = edited(code, 'sep=","', f"**{ {'sep': ','} | how }")
        names = {"example": path}
        exec(f"{code}\n{DIAGNOSTICS.source}", names)
        return names | {"printed": capsys.readouterr().out}

    return run


def accuracy(names):
    [shown] = re.findall(r"certified accuracy (\S+)", names["printed"])
    return float(shown)


def by_class(names):
    """Each class's clean accuracy, certified accuracy and rows."""
    lines = re.findall(r"(?m)^(\w+) +(\S+) +(\S+) +(\d+)$", names["printed"].split("\n\n")[1])
    return {name: list(map(float, values)) for name, *values in lines}


@cache
def expected_accuracy():
    X = SAMPLE.drop(columns="diagnosis")
    y = SAMPLE["diagnosis"]
    ball = advsnr.LpBall(0.3 * X.std())
    scores = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        rule = advsnr.RobustLDA(ball=ball).fit(X.loc[train], y[train])
        scores.append(advsnr.robust_accuracy(rule, X.loc[test], y[test], ball))
    assert 0.5 < np.mean(scores) < 1
    return pytest.approx(np.mean(scores), abs=5e-4)


SOUND_FILES = {
    "plain": CSV,
    "spaces": CSV.replace(",", ", "),
    "Windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "empty rows": CSV.replace("\n", "\n,,,\n", 2) + ",,,\n\n",
    "empty column": CSV.replace("\n", ",\n"),
    "saved index": SAMPLE.to_csv(),
    "R's row names": SAMPLE.rename(index="p{}".format).to_csv(index_label=False),
    "R's row numbers": SAMPLE.set_index(SAMPLE.index + 1).to_csv(index_label=False),
    "R's, label first": SAMPLE[["diagnosis", "age", "size", "dose"]].to_csv(index_label=False),
    "other order": CSV.replace("ill", "zymotic"),
    "0 and 1": CSV.replace("ill", "1").replace("well", "0"),
    "booleans": CSV.replace("ill", "TRUE").replace("well", "FALSE"),
}


@pytest.mark.parametrize("form", SOUND_FILES)
def test_a_sound_file_gives_the_accuracy(run, form):
    names = run(SOUND_FILES[form])
    assert accuracy(names) == expected_accuracy()
    assert np.array_equal(names["features"], SAMPLE[["age", "size", "dose"]])
    clean, certified, rows = np.transpose(list(by_class(names).values()))
    assert np.average(certified, weights=rows) == pytest.approx(accuracy(names), abs=1e-3)
    assert np.all(clean > certified)


def test_the_chapters_own_names_are_left_alone(run):
    assert not {"rule", "ball", "X", "y"} & run(CSV).keys()


def test_columns_and_budgets_are_shown(run):
    printed = run(CSV)["printed"]
    for name in ("age", "size", "dose"):
        [shown] = re.findall(rf"(?m)^{name} +{SAMPLE[name].nunique()} +(\S+) +(\S+)$", printed)
        expected = [SAMPLE[name].min(), 0.3 * SAMPLE[name].std()]
        assert list(map(float, shown)) == pytest.approx(expected, rel=1e-3)


OTHER_LAYOUTS = {
    "tabs": (CSV.replace(",", "\t"), "sep.*age.tsize", {"sep": "\t"}),
    "decimal commas": (
        SAMPLE.to_csv(index=False, sep=";", decimal=","),
        "sep.*age;size",
        {"sep": ";", "decimal": ","},
    ),
    "R's spaces": (SAMPLE.to_csv(sep=" ", index_label=False), "sep.*age size", {"sep": " "}),
    "title": ("Our patients\n" + CSV, "skiprows.*Our patients", {"skiprows": 1}),
    "wide title": ("Our patients,,,\n" + CSV, "skiprows.*Our patients", {"skiprows": 1}),
    "no header": (CSV.partition("\n")[2], "names.*Found", {"names": list(SAMPLE)}),
    "end commas": (CSV.replace("ll\n", "ll,\n"), "index_col=False", {"index_col": False}),
    "other label": (CSV.replace("diagnosis", "outcome"), "label.*outcome", {"label": "outcome"}),
    "a class None": (CSV.replace("well", "None"), "keep_default_na", {"keep_default_na": False}),
}


@pytest.mark.parametrize("form", OTHER_LAYOUTS)
def test_another_layout_gets_a_remedy_that_works(run, form):
    text, message, remedy = OTHER_LAYOUTS[form]
    with pytest.raises((AssertionError, ValueError), match=message):
        run(text)
    assert accuracy(run(text, **remedy)) == expected_accuracy()


def test_another_encoding_can_be_set(run):
    text = CSV.replace("size", "größe")
    with pytest.raises(UnicodeDecodeError):
        run(text, saved_as="cp1252")
    names = run(text, saved_as="cp1252", encoding="cp1252")
    assert "größe" in names["my_rule"].feature_names_in_
    assert accuracy(names) == expected_accuracy()


def test_a_thousands_dot_is_refused_and_can_be_set(run):
    weights = np.r_[np.linspace(500, 999, 40).round(), 1116, np.resize([640, 720], 79)]
    written = [f"{weight:,.0f}".replace(",", ".") for weight in weights]
    text = SAMPLE.assign(weight=written).to_csv(index=False, sep=";", decimal=",")
    with pytest.raises(ValueError, match="eps has no value for 'weight'"):
        run(text, sep=";", decimal=",")
    names = run(text, sep=";", decimal=",", thousands=".")
    assert names["features"]["weight"].tolist() == list(weights)


def test_a_budget_of_ones_own_is_used(run):
    names = run(CSV, budget='budgets.loc[["age"]] = 0.05')
    assert names["my_rule"].eps["age"] == 0.05
    assert accuracy(names) > expected_accuracy().expected


def test_a_misspelt_name_is_refused(run):
    with pytest.raises(KeyError, match="Age"):
        run(CSV, budget='budgets.loc[["size", "Age"]] = 20')
    with pytest.raises(KeyError, match="does"):
        run(CSV, dropped=["does"])


@pytest.mark.parametrize("row", [0, 57, len(SAMPLE) - 1])
@pytest.mark.parametrize("cell", ["?", "", " ", "n/a", "NA"])
@pytest.mark.parametrize(("column", "place"), [("age", " of column 'age'"), ("diagnosis", ";")])
def test_a_missing_cell_is_named_wherever_it_falls(run, row, cell, column, place):
    spoilt = SAMPLE.astype(object)
    spoilt.loc[row, column] = cell
    with pytest.raises(ValueError, match=f"NaN.*row {row}{place}"):
        run(spoilt)


def test_a_cell_of_text_is_named(run):
    spoilt = SAMPLE.astype(object)
    spoilt.loc[57, "age"] = "12 kg"
    with pytest.raises(ValueError, match=r"'12 kg'.*row 57 of column 'age'"):
        run(spoilt)


def test_an_identifier_is_seen_and_can_be_dropped(run):
    table = SAMPLE.assign(id=8_400_000 + 37 * SAMPLE.index)
    assert re.search(rf"(?m)^id +{len(table)} ", run(table)["printed"])
    assert accuracy(run(table, dropped=["id"])) == expected_accuracy()


@pytest.mark.parametrize("kind", [bool, int])
def test_one_hot_columns_are_seen_and_can_be_fixed(run, kind):
    sites = pd.get_dummies(np.resize(["north", "south", "west"], len(SAMPLE)), dtype=kind)
    assert re.search(r"(?m)^north +2 +0\.0+ +0\.14", run(SAMPLE.join(sites))["printed"])
    fixed = run(SAMPLE.join(sites), budget=f"budgets.loc[{list(sites)}] = 0")
    assert (fixed["my_rule"].eps > 0).tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize("slip", ["Ill", "ill "])
def test_a_misspelt_label_is_named(run, slip):
    with pytest.raises(AssertionError, match=f"Misspelt.*'{slip}': 1"):
        run(CSV.replace("ill", slip, 1))


def test_three_classes_get_a_certified_accuracy(run):
    third = SAMPLE.assign(age=SAMPLE["age"] + 6, diagnosis="old").head(40)
    names = run(pd.concat([SAMPLE, third]))
    assert list(by_class(names)) == ["ill", "old", "well"]
    clean, certified, rows = np.transpose(list(by_class(names).values()))
    assert np.average(certified, weights=rows) == pytest.approx(accuracy(names), abs=1e-3)
    assert 0.4 < accuracy(names) < np.average(clean, weights=rows)


def test_a_neglected_class_is_seen_and_equal_priors_help_it(run):
    table = pd.concat([SAMPLE[SIGNS > 0].head(10), SAMPLE[SIGNS < 0]])
    with warnings.catch_warnings(action="ignore", category=advsnr.FitWarning):  # of few rows
        _, neglected, _ = by_class(run(table))["ill"]
        _, helped, _ = by_class(run(table, priors=[0.5, 0.5]))["ill"]
    assert neglected < 0.5 <= helped
