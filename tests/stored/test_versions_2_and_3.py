"""Pickles from format versions 2 and 3 open with the same results, and no claim loses its id."""

import json
import pickle

import pytest

from advsnr.book._claims import CLAIMS
from tests.stored import cases_v2, cases_v3
from tests.stored.cases_v2 import stored_objects
from tests.stored.comparing import assert_as_stored

# scikit-learn warns of any estimator that was pickled under another of its versions.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
BOTH_VERSIONS = pytest.mark.parametrize("version", [cases_v2, cases_v3], ids=["v2", "v3"])


def load(version):
    return pickle.loads((version.FOLDER / "objects.pickle").read_bytes())


@BOTH_VERSIONS
def test_old_pickles_give_the_same_results(version):
    assert_as_stored(version.results(load(version)), version.FOLDER, accuracy=1e-7)


@BOTH_VERSIONS
def test_the_same_program_gives_the_same_results(version):
    objects = pickle.loads(pickle.dumps(stored_objects()))
    assert_as_stored(version.results(objects), version.FOLDER, accuracy=1e-7)


@pytest.mark.parametrize(("version", "count"), [(cases_v2, 43), (cases_v3, 52)], ids=["v2", "v3"])
def test_every_released_claim_keeps_its_id(version, count):
    text = (version.FOLDER / "claims_format.json").read_text(encoding="utf-8")
    released = json.loads(text)["ids"]
    assert len(released) == count
    assert set(released) <= set(CLAIMS)


def test_a_fit_of_version_2_knows_its_model_columns_where_its_pickle_shows_them():
    fits = load(cases_v2)["fits"]
    fresh = stored_objects()["fits"]
    for key in [("named", "diagonal"), ("named constant column", "rule"), ("wide", "rule, p=2")]:
        assert fits[key].model_columns_.tolist() == fresh[key].model_columns_.tolist()
    # Without names, a constant column cannot be told from one that the rule pruned.
    assert fits["constant column", "rule"].model_columns_ is None
    assert fits["many classes", "rule"].model_columns_ is None
