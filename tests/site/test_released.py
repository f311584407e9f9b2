"""People cite the site's anchors and their scripts read claims.json, so neither loses a name."""

import json

import pytest

from tests.site.visiting import anchors_in
from tests.stored import cases_v2, cases_v3
from tools import SITE


def released(name):
    folders = [cases_v2.FOLDER, cases_v3.FOLDER]
    return [json.loads((folder / name).read_text(encoding="utf-8")) for folder in folders]


ANCHORS = released("anchors.json")


@pytest.mark.parametrize("page", sorted(set().union(*ANCHORS)))
def test_a_page_keeps_its_anchors(page):
    today = anchors_in(SITE / "chapters" / f"{page}.html")
    for version in ANCHORS:
        assert set(version.get(page, [])) - today == set()


def test_claims_json_keeps_its_ids_and_fields():
    today = cases_v2.claims_format(json.loads((SITE / "claims.json").read_text(encoding="utf-8")))
    for version in released("claims_format.json"):
        for part, names in version.items():
            assert set(names) <= set(today[part]), part
