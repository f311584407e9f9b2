"""Pickles from format version 2 open with the same results, and no claim loses its id."""

import json
import pickle

import pytest

from advsnr.book._claims import CLAIMS
from tests.stored.cases_v2 import FOLDER, results, stored_objects
from tests.stored.comparing import assert_as_stored

# scikit-learn warns of any estimator that was pickled under another of its versions.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture
def objects():
    return pickle.loads((FOLDER / "objects.pickle").read_bytes())


def assert_same_results(objects):
    assert_as_stored(results(objects), FOLDER, accuracy=1e-7)


def test_old_pickles_give_the_same_results(objects):
    assert_same_results(objects)


def test_the_same_program_gives_the_same_results():
    assert_same_results(pickle.loads(pickle.dumps(stored_objects())))


def test_every_released_claim_keeps_its_id():
    released = json.loads((FOLDER / "claims_format.json").read_text(encoding="utf-8"))["ids"]
    assert len(released) == 43
    assert set(released) <= set(CLAIMS)


def test_an_old_fit_knows_its_model_columns_where_its_pickle_shows_them(objects):
    fits, fresh = objects["fits"], stored_objects()["fits"]
    for key in [("named", "diagonal"), ("named constant column", "rule"), ("wide", "rule, p=2")]:
        assert fits[key].model_columns_.tolist() == fresh[key].model_columns_.tolist()
    # Without names, a constant column cannot be told from one that the rule pruned.
    assert fits["constant column", "rule"].model_columns_ is None
    assert fits["many classes", "rule"].model_columns_ is None
