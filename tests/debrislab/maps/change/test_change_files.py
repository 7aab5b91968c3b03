import json
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup
from shapely import box

from consensus.estimates import Estimate, Range
from debrislab.maps.change.topic import ChangeTopic
from labeling_app.wording.topics import topics_in_words
from tests.debrislab.maps.change.test_matching import land
from tests.debrislab.maps.drawing import drawn
from tests.debrislab.maps.mapped import FACTS


def checked(m2):
    total = Range(m2, m2 - 50, m2 + 70)
    return replace(FACTS, estimate=Estimate(200, total, Range(0, 0, 0), total, 0))


def told(folder, ground, earlier_facts, later_facts):
    """The later map, its summary's part on change, and what the report and the command say."""
    earlier = drawn(folder / "1", [box(20, 20, 30, 30)], pixel=0.5, ground=land())
    later = drawn(folder / "2", pixel=0.5, ground=ground)
    topic = ChangeTopic(earlier.blocks, earlier_facts, 1, "first", None)
    summary = later.write(facts=later_facts, topics={"change": topic})
    page = BeautifulSoup((later.out / "report.html").read_text(encoding="utf-8"), "html.parser")
    section = page.find("h2", string="What changed since flight first").find_parent("section")
    return later, summary["change"], (section.text, " ".join(topics_in_words(summary)))


def test_checked_totals_lead_once_both_flights_have_them(tmp_path):
    _, change, texts = told(tmp_path, land(), checked(900), checked(300))
    assert change["checked_debris_m2"]["earlier"] == {"value": 900, "lower": 850, "upper": 970}
    for text in texts:
        assert text.index("850 to 970") < text.index("250 to 370") < text.index("model's unchecked count")


def test_flights_with_nothing_in_common_are_said_not_to_be_compared(tmp_path):
    later, change, texts = told(tmp_path, land((70, 70)), checked(900), FACTS)
    assert (change["checked_debris_m2"], change["compared_m2"], change["cleared_m2"]) == (None, 0, None)
    assert change["not_lined_up_m2"] == pytest.approx(200 * 200, rel=0.001)
    for text in texts:
        assert "where the pictures can't be lined up" in text and "no ground in common" not in text
    np.testing.assert_array_equal(later.layer("change")[1]["change"], ["not lined up"])
    assert set(json.loads((later.out / ".offsets.json").read_text())["areas"].values()) == {None}
