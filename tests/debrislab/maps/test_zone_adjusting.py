from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from consensus.classes import NO_DATA
from consensus.estimates import Estimate, Range
from debrislab.maps.products.zone_adjusting import adjusted_m2
from tests.debrislab.maps.mapped import FACTS, Mapped
from tests.debrislab.maps.test_map_zones import write_layer

NONE = (0, 0, 0)


def estimate(low, high, debris=None):
    ranges = (Range(m2, m2 / 2, 2 * m2) for m2 in (low + high if debris is None else debris, low, high))
    return Estimate(100, *ranges, unseen_share=0)


def adjusted(zones, *totals, outside=(NONE, NONE)):
    """A zone is the model's clear, low and high ground, then the labelled, and any that was not ingested."""
    zones = np.array([[*zone, NONE][:3] for zone in zones], float)
    whole_map = zones.sum(axis=0) + np.array([*outside, NONE])
    return adjusted_m2(zones, whole_map, estimate(*totals)).round(6).tolist()


def test_labels_stand_and_the_models_part_is_scaled_class_by_class():
    zones = [[(900, 60, 40), NONE], [(400, 20, 0), (0, 30, 10)], [NONE, (100, 0, 5)]]
    assert adjusted(zones, 70, 95) == [[30, 80], [40, 10], [0, 5]]
    assert adjusted(zones, 70, 95, outside=[(500, 80, 40), NONE]) == [[15, 40], [35, 10], [0, 5]]
    assert adjusted(zones, 20, 10) == [[0, 0], [30, 10], [0, 5]]


def test_a_class_that_the_model_missed_is_spread_over_unlabelled_ground():
    assert adjusted([[(290, 10, 0), NONE], [(100, 0, 0), (900, 0, 0)]], 10, 40) == [[10, 30], [0, 10]]


def test_ground_that_was_not_ingested_takes_no_share():
    half, beyond = adjusted([[(90, 10, 0), NONE, (0, 100, 0)], [NONE, NONE, (50, 50, 0)]], 20, 0)
    assert half == [20, 0] and np.isnan(beyond).all()


def test_what_a_zone_has_no_ground_for_goes_to_the_others():
    zones = [[(0, 100, 0), NONE], [(90, 10, 0), NONE], [(1000, 0, 0), NONE]]
    assert adjusted(zones, 165, 0) == [[100, 0], [65, 0], [0, 0]]
    assert adjusted(zones, 330, 0) == [[100, 0], [100, 0], [130, 0]]


def test_the_vaguer_class_makes_up_for_rounding():
    assert adjusted([[(90_000, 500, 500), NONE]], 12_000, 430, 12_000) == [[11_570, 430]]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(arrays(int, (7, 2, 3), elements=st.sampled_from([0, 0, 1, 30, 900])), st.floats(0, 1), st.floats(0, 1))
def test_zones_that_tile_the_map_add_up_and_none_overflows(zones, covered, low_share):
    totals = zones[:, 1, 1:].sum(axis=0) + zones[:, 0].sum() * covered * np.array([low_share, 1 - low_share])
    result = np.nan_to_num(adjusted(zones, *totals))
    assert result.sum(axis=0) == pytest.approx(totals, abs=0.01)
    assert (result >= zones[:, 1, 1:]).all()
    assert (result.sum(axis=1) <= zones[:, 0].sum(axis=1) + zones[:, 1, 1:].sum(axis=1) + 1e-5).all()


def test_every_file_has_the_adjusted_figures_beside_the_raw_ones(tmp_path):
    classes = np.zeros((40, 80), np.uint8)
    classes[:10, :10], classes[:20, 40:60], classes[30:, :5] = 2, 2, NO_DATA
    mapped = Mapped(tmp_path, classes, meters=1, corner=(660_000, 3_312_000))
    first, _ = mapped.blocks
    facts = replace(
        FACTS, estimate=estimate(0, 300), ground=lambda block: np.full((40, 40), block == first, np.uint8)
    )
    lots = write_layer(tmp_path / "z.gpkg", [mapped.box(x, 0, x + 50, 40) for x in (0, 50, 100)])
    (top, _) = mapped.write(lots, facts)["zones"]["top"]
    assert (top["debris_m2"], top["adjusted_debris_m2"]) == pytest.approx((300, 200), abs=0.1)
    rows = mapped.zone_rows()
    assert [float(row["adjusted_high_m2"]) for row in rows[:2]] == pytest.approx([200, 100], abs=0.1)
    assert rows[2]["adjusted_debris_m2"] == ""
    assert [row["labelled_share"] for row in rows] == ["0.7949", "0.0", ""]
    assert np.nansum(mapped.layer("zones_z")[1]["adjusted_debris_m2"]) == pytest.approx(300, abs=0.02)
    assert "<td><strong>200 m²</strong></td>" in (mapped.out / "report.html").read_text(encoding="utf-8")

    halves = write_layer(tmp_path / "halves.gpkg", [mapped.box(x, 0, x + 40, 40) for x in (0, 40)])
    top = mapped.write(halves, replace(facts, estimate=estimate(0, 150)))["zones"]["top"]
    assert [round(zone["debris_m2"]) for zone in top] == [100, 400], "The adjusted figures rank them."

    mapped.write(lots)
    assert "adjusted_debris_m2" not in mapped.zone_rows()[0]
