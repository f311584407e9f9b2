import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    OneHotEncoder,
    StandardScaler,
)

from advsnr import LpBall
from advsnr.attacks import attack, robust_accuracy, robust_radius
from tests.attacks.cases import (
    BALL,
    EPS,
    LOGISTIC,
    NAMES,
    TABLE,
    X,
    accuracy_at_every_corner,
    then_logistic,
    y,
)
from tests.problems import Opaque, dual


def test_dataframe_in_dataframe_out_with_budgets_matched_by_name():
    columns = make_column_transformer((StandardScaler(), ["d", "a"]), ("passthrough", ["b"]))
    fitted = then_logistic(columns).fit(TABLE, y)
    ball = LpBall(pd.Series(EPS, NAMES)[::-1])
    attacked = attack(fitted, TABLE, y, ball)
    pd.testing.assert_frame_equal((attacked - TABLE).abs(), TABLE * 0 + EPS)
    assert fitted.score(attacked, y) == accuracy_at_every_corner(fitted, TABLE)
    assert fitted.score(attacked, y) == robust_accuracy(fitted, TABLE[list("cbda")], y, ball)


def test_an_array_follows_the_columns_seen_in_training():
    fitted = LogisticRegression().fit(TABLE, y)
    ball = LpBall(pd.Series(EPS, NAMES)[::-1])
    assert robust_accuracy(fitted, X, y, ball) == robust_accuracy(LOGISTIC, X, y, BALL)
    with pytest.raises(ValueError, match="X has 3 features but classifier was fitted to 4"):
        attack(fitted, X[:, :3], y, ball)
    with pytest.raises(ValueError, match="same order"):
        attack(fitted, TABLE[NAMES[::-1]], y, ball)


every_library = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
COLUMNS = dict(zip(NAMES, X.T, strict=True))
BUDGETS = dict(zip(NAMES[::-1], EPS[::-1], strict=True))
GAPS = np.where(np.random.default_rng(0).uniform(size=X.shape) < 0.2, np.nan, X)
TOWNS = np.where(y + X[:, 3] > 0, "Ayr", "Bath").tolist()


@every_library
def test_columns_in_another_order_give_the_right_number_or_an_error(frame):
    backwards = frame(dict(reversed(COLUMNS.items())))
    ball = LpBall(BUDGETS)
    plain = then_logistic(StandardScaler()).fit(frame(COLUMNS), y)
    expected = robust_accuracy(then_logistic(StandardScaler()).fit(X, y), X, y, BALL)
    assert robust_accuracy(plain, frame(COLUMNS), y, ball) == expected
    with pytest.raises(ValueError, match="same order"):
        robust_accuracy(plain, backwards, y, ball)
    by_name = then_logistic(make_column_transformer((StandardScaler(), NAMES)))
    assert robust_accuracy(by_name.fit(frame(COLUMNS), y), backwards, y, ball) == expected


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table])
def test_another_table_of_numbers_comes_back_as_an_array(frame):
    attacked = attack(
        LogisticRegression().fit(frame(COLUMNS), y), frame(COLUMNS), y, LpBall(BUDGETS)
    )
    assert type(attacked) is np.ndarray
    np.testing.assert_array_equal(attacked, attack(LOGISTIC, X, y, BALL))


@every_library
def test_attacked_points_keep_the_names_that_a_column_transformer_needs(frame):
    table = frame(COLUMNS)
    fitted = then_logistic(make_column_transformer((StandardScaler(), NAMES))).fit(table, y)
    expected = accuracy_at_every_corner(then_logistic(StandardScaler()).fit(X, y), X)
    assert fitted.score(attack(fitted, table, y, BALL), y) == expected
    assert fitted.score(attack(fitted, X, y, BALL), y) == expected


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("parts", "keeps_its_kind"),
    [
        ([(StandardScaler(), [0, 1]), (PCA(1), slice(2, 4))], False),
        ([(StandardScaler(), ["a", "b"])], True),
        ([(StandardScaler(), slice("a", "c"))], True),
        ([(StandardScaler(), [0, 1]), (make_pipeline(Binarizer()), [2])], True),
    ],
    ids=["positions", "names", "a slice of names", "not affine"],
)
def test_the_kind_of_the_result_follows_from_the_steps(frame, parts, keeps_its_kind):
    table = frame(COLUMNS)
    fitted = then_logistic(make_column_transformer(*parts)).fit(table, y)
    attacked = attack(fitted, table, y, BALL)
    assert type(attacked) is (type(table) if keeps_its_kind else np.ndarray)


def test_pandas_na_in_an_array_is_a_missing_cell():
    fitted = then_logistic(SimpleImputer()).fit(GAPS, y)
    cells = np.where(GAPS == X, X, pd.NA)
    assert robust_accuracy(fitted, cells, y, BALL) == accuracy_at_every_corner(fitted, GAPS)


def test_columns_that_a_column_transformer_drops_may_come_and_go():
    fitted = then_logistic(make_column_transformer((PCA(2), slice("a", "c")))).fit(TABLE, y)
    other = TABLE.drop(columns="d").assign(e=1.0)[list("ecba")]
    expected = accuracy_at_every_corner(fitted, TABLE)
    assert robust_accuracy(fitted, other, y, LpBall(BUDGETS | {"e": 9})) == expected


@pytest.mark.parametrize("add_indicator", [False, True])
def test_a_missing_cell_stays_missing(add_indicator):
    fitted = then_logistic(StandardScaler(), SimpleImputer(add_indicator=add_indicator), PCA(4))
    attacked = attack(fitted.fit(GAPS, y), GAPS, y, BALL)
    np.testing.assert_array_equal(np.isnan(attacked), np.isnan(GAPS))
    expected = accuracy_at_every_corner(fitted, GAPS)
    assert fitted.score(attacked, y) == robust_accuracy(fitted, GAPS, y, BALL) == expected
    assert np.mean(robust_radius(fitted, GAPS, y, BALL) > 1) == expected


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_the_whole_budget_goes_to_the_cells_that_are_there(p):
    _, linear = fitted = then_logistic(SimpleImputer()).fit(GAPS, y)
    reach = 0.5 * np.linalg.norm(linear.coef_ * ~np.isnan(GAPS), dual(p), axis=1)
    margins = y * fitted.decision_function(GAPS)
    ball = LpBall(0.5, p=p)
    for own, clip in [(ball, None), (ball, (-99, 99)), (Opaque(ball), None)]:
        attacked = attack(fitted, GAPS, y, own, clip=clip)
        np.testing.assert_allclose(y * fitted.decision_function(attacked), margins - reach)
    assert robust_accuracy(fitted, sparse.csr_array(GAPS), y, ball) == np.mean(margins > reach)


@pytest.mark.filterwarnings("ignore:Skipping features without any observed")
def test_a_column_that_was_empty_in_training():
    fitted = then_logistic(SimpleImputer()).fit(X * [1, np.nan, 1, 1], y)
    assert robust_accuracy(fitted, X, y, BALL) == accuracy_at_every_corner(fitted, X)


def renamed(ayr, bath):
    return [ayr if town == "Ayr" else bath for town in TOWNS]


def encoding(text, numbers):
    scaled = make_pipeline(SimpleImputer(), StandardScaler())
    return then_logistic(make_column_transformer((OneHotEncoder(), text), (scaled, numbers)))


@every_library
@pytest.mark.parametrize(
    "towns", [TOWNS, renamed("3", "04"), renamed("Inf", "12e4567")], ids=["words", "digits", "Inf"]
)
def test_text_with_a_budget_of_0(frame, towns):
    def table(numbers):
        cells = np.where(np.isnan(numbers), None, numbers).T.tolist()
        return frame({"town": towns} | dict(zip(NAMES, cells, strict=True)))

    fitted = encoding(["town"], NAMES).fit(table(GAPS), y)
    ball = LpBall(BUDGETS | {"town": 0})
    corners = itertools.product(*[{-eps, eps} for eps in EPS])
    expected = np.all([fitted.predict(table(GAPS + z)) == y for z in corners], axis=0).mean()
    attacked = attack(fitted, table(GAPS), y, ball)
    assert robust_accuracy(fitted, table(GAPS), y, ball) == fitted.score(attacked, y) == expected
    assert attacked.equals(table(np.column_stack([np.asarray(attacked[name]) for name in NAMES])))


@every_library
def test_text_with_a_budget_is_an_error(frame):
    table = frame(COLUMNS | {"town": TOWNS})
    with pytest.raises(ValueError, match=r"not a number, in row 0 of column 'town'.*budget of 0"):
        robust_accuracy(encoding(["town"], NAMES).fit(table, y), table, y, LpBall(0.1))


@pytest.mark.parametrize("towns", [TOWNS, renamed("3", "03"), renamed("Inf", "nan")])
def test_text_in_an_array(towns):
    table = TABLE.assign(town=towns)
    fitted = encoding([4], slice(0, 4)).fit(table.to_numpy(), y)
    ball = LpBall([*EPS, 0])
    expected = attack(encoding(["town"], NAMES).fit(table, y), table, y, ball)
    pd.testing.assert_index_equal(expected.index, TABLE.index)
    np.testing.assert_array_equal(attack(fitted, table.to_numpy().tolist(), y, ball), expected)


def test_an_encoder_sees_a_fixed_column_in_its_own_type():
    table = TABLE.assign(code=2**60 + (y > 0))  # as floats, the two codes are one
    fitted = encoding(["code"], NAMES).fit(table, y)
    assert robust_accuracy(fitted, table, y, LpBall(BUDGETS | {"code": 0})) == 1
    with pytest.raises(ValueError, match=r"OneHotEncoder\(\) is not known to be affine"):
        robust_accuracy(fitted, table, y, LpBall(0.1))


@pytest.mark.parametrize("codes", [2**60 + (y > 0), 1 * (y > 0), y > 0], ids=["ids", "int", "bool"])
def test_attacked_codes_keep_their_type(codes):
    table = TABLE.assign(code=codes, count=np.arange(len(y)) % 3)
    spelled = make_pipeline(FunctionTransformer(lambda part: part.astype(str)), OneHotEncoder())
    fitted = then_logistic(make_column_transformer((spelled, ["code"]), remainder="passthrough"))
    ball = LpBall(BUDGETS | {"code": 0, "count": 0})
    attacked = attack(fitted.fit(table, y), table, y, ball)
    pd.testing.assert_series_equal(attacked["code"], table["code"])
    assert (attacked.drop(columns="code").dtypes == np.float64).all()
    assert fitted.score(attacked, y) == robust_accuracy(fitted, table, y, ball)


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_when_predict_fails_the_first_missing_cell_of_each_column_is_named(kind):
    columns = make_column_transformer((SimpleImputer(), [0]), remainder="passthrough")
    fitted = then_logistic(columns).fit(kind(X), y)
    points = X.copy()
    points[[5, 6, 17, 18], [0, 0, 2, 2]] = np.nan
    with pytest.raises(ValueError, match=r"first in row 5 of column \S+ and in row 17 of column"):
        robust_accuracy(fitted, kind(points), y, BALL)


def test_a_missing_cell_does_not_hide_another_fault():
    table = TABLE.assign(town=TOWNS)
    fitted = encoding(["town"], NAMES).fit(table, y)
    table = table.assign(town="NaNaimo", a=GAPS[:, 0])
    with pytest.raises(ValueError, match="unknown categories"):
        robust_accuracy(fitted, table, y, LpBall(BUDGETS | {"town": 0}))


def test_a_missing_code_that_the_encoder_never_saw_is_named():
    table = TABLE.assign(a=GAPS[:, 0], code=5.0 + (y > 0))
    fitted = encoding(["code"], NAMES).fit(table, y)
    table.loc[table.index[17], "code"] = np.nan
    with pytest.raises(ValueError, match=f"row {table.index[17]} of column 'code'"):
        robust_accuracy(fitted, table, y, LpBall(BUDGETS | {"code": 0}))
