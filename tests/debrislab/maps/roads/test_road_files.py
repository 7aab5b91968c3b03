import json

import numpy as np
import pytest
import shapely
from bs4 import BeautifulSoup
from shapely import LineString, box

from consensus.errors import DebrislabError
from debrislab import MapResult
from debrislab.maps.roads.lines import read_roads
from debrislab.maps.roads.topic import RoadTopic
from imagery.layers import LayerFile
from tests.debrislab.maps.drawing import SOUTH, WEST, drawn, write_features

NAME = "=1+1 <b>Oak</b>"


def write(tmp_path, features):
    made = drawn(tmp_path, [box(98, 40, 101, 60), box(40, 152, 50, 165)], pixel=0.5)
    roads = read_roads(LayerFile(write_features(tmp_path / "streets.geojson", features)))
    return made, made.write(topics={"roads": RoadTopic(roads, lambda bounds: ())})


def test_every_file_tells_of_the_same_stretches(tmp_path):
    made, summary = write(
        tmp_path,
        [
            (LineString([(30, 50), (174, 50)]), {"FULLNAME": NAME, "width": 24}),
            (LineString([(20, 150), (68, 150)]), {"FULLNAME": None, "Width_M": "10,0 m"}),
            (LineString([(180, 20), (228, 20)]), {"FULLNAME": "NA", "Width_M": 240}),
            (LineString([(50_000, 0), (53_000, 0)]), {}),
            (shapely.Point(5, 5), {}),
        ],
    )
    roads, table = summary["roads"], MapResult.read(made.out).roads
    lengths = {"blocked": 48, "narrowed": 48, "unseen": 3048, "no debris seen": 96}
    assert roads["length_m"] == pytest.approx(lengths, rel=0.001)
    assert [(one["name"], one["gap_m"]) for one in roads["worst"]] == [(NAME, 0), ("Road 2", 7)]
    assert [note.split(":")[0][:17] for note in summary["notes"]] == [
        "Left out, as they",
        "Taken as 7 m wide",
    ]

    assert list(table["name"]) == [NAME] * 3 + ["Road 2", "NA"]
    assert list(table["state"]) == ["no debris seen", "blocked", "no debris seen", "narrowed", "unseen"]
    findings = ["no debris seen", "blocked", "no debris seen", "may be blocked", "unseen"]
    assert list(table["finding"]) == findings
    assert (roads["in_doubt_m"]["narrowed"], roads["may_be_blocked"]) == ({"may be blocked": 48}, 1)
    assert ",'=1+1" in (made.out / "roads.csv").read_text(encoding="utf-8")
    lines, fields = made.layer("roads")
    assert (list(fields["state"]), list(fields["finding"])) == (list(table["state"]), findings)
    np.testing.assert_array_equal([fields["gap_m"], table["gap_m"]], [[7, 0, 7, 7, np.nan]] * 2)
    assert lines[1].bounds == pytest.approx((WEST + 78, SOUTH + 50, WEST + 126, SOUTH + 50), abs=0.01)
    drawn_lines = json.loads((made.out / ".road-lines.json").read_text())
    assert np.add(drawn_lines["lines"]["blocked"][0][0], drawn_lines["origin"]).tolist() == [
        WEST + 78,
        SOUTH + 50,
    ]

    page = BeautifulSoup((made.out / "report.html").read_text(encoding="utf-8"), "html.parser")
    section = page.find("h2", string="Roads").find_parent("section")
    assert [article.strong.text for article in section("article")] == [NAME, "Road 2"]
    assert "of which 48 m may be blocked" in section.text
    assert "May be blocked: gap 7 m (2 to 10 m possible)" in section.text
    assert len(section("img")) == 4
    assert "clear" not in f"{section.text} {roads}".lower()


def test_roads_that_all_lie_elsewhere_are_unseen(tmp_path):
    made, summary = write(tmp_path, [(LineString([(50_000, 0), (51_000, 0)]), {})])
    assert (summary["roads"]["length_m"]["unseen"], summary["roads"]["worst"]) == (1000, [])
    assert "No stretch of streets.geojson lies wholly on the imagery" in summary["notes"][0]
    assert len(made.layer("roads")[0]) == len(MapResult.read(made.out).roads) == 0


def test_road_buffers_are_no_centre_lines(tmp_path):
    with pytest.raises(DebrislabError, match=r"holds no lines\. Give the roads' centre lines"):
        write(tmp_path, [(box(0, 0, 100, 7), {})])
