import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import rasterio
import shapely
from typer.testing import CliRunner

from consensus.classes import NO_DATA
from consensus.errors import DebrislabError, Outdated
from db.schema.tables import CheckTile
from db.schema.vocabulary import Role, Split, Stage, TileState
from db.tiles.records import list_tiles
from debrislab import Project
from debrislab.labeling.guidelines import guideline_text, set_guideline_text
from debrislab.labeling.tasks import claim_tasks
from debrislab.project.status import project_flights, project_status
from debrislab.rounds.choosing import return_tiles, tiles_without_work
from debrislab.rounds.held_out_scores import scores_on_test
from debrislab.rounds.model_comparison import compare_models
from debrislab.rounds.training_sets import freeze_training_set
from debrislab.totals.drawing import draw_sample
from debrislab.totals.estimating import flight_totals
from debrislab.totals.forecasts import forecast_draws
from imagery.files.crs import LONLAT, projected
from imagery.ingest.holes import Holes
from imagery.progress import silent
from labeling_app.cli.main import app
from labeling_app.wording.next_steps import next_steps
from tests.event_maps import TILE_PIXELS, add_model, project_with_flights, tile_in, tiny_model
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import (
    add_imagery,
    add_person,
    answer_tile,
    box,
    claim,
    give_model,
    order,
    tiles_of,
    vote_on_all,
)

PILE = box(side=16, value=2, size=TILE_PIXELS)
"""400 m2 of a tile's 2,500."""
DEPTHS = {"low": (0.1, 0.2), "high": (1, 2)}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), tile_meters=50)


@pytest.fixture
def project(tmp_path):
    return Project(project_with_flights(tmp_path / "project", rounds={"tiles": 3}).folder)


@pytest.fixture
def lead(project):
    return add_person(project, "Second lead", Role.LEAD)


def named(project, names):
    return [tile for tile in tiles_of(project) if tile.name in names]


def paint_piles(project, lead, tiles):
    for tile in tiles:
        answer_tile(project, tile.id, {lead: PILE})


def advice(project):
    return next_steps(project, project_status(project))[0].advice


def test_sampled_tiles_come_first_with_no_prelabel_and_stay_in_the_round(project, lead):
    give_model(project, PILE)
    sampled = {tile.id for tile in named(project, project.sample("storm", tiles=5).tiles)}
    assert len(sampled) == 5 and set(claim(project, lead, "vote", 5)) == sampled
    assert not sampled & set(tiles_without_work(project))
    assert not return_tiles(project, list(sampled)).tile_ids
    vote_on_all(project, lead)
    tasks = claim_tasks(project, lead, Stage.MASK, 6)
    assert [(task.tile.id in sampled, task.prelabel is None) for task in tasks] == [
        *[(True, True)] * 5,
        (False, False),
    ]


def test_a_plain_sample_gives_no_figure_until_it_is_finished_and_covers_the_imagery(project, lead, tmp_path):
    *most, last = named(project, project.sample("storm", tiles=6).tiles)
    paint_piles(project, lead, most)
    waiting = project.totals("storm")
    assert waiting.estimate is None and waiting.missing == "Still being labelled: 1 tile of the check sample."
    paint_piles(project, lead, [last])
    found = project.totals("storm", depth=DEPTHS)
    assert found.estimate.high_m2.value == found.estimate.debris_m2.value == 18 * 400
    assert found.volume["checked"] and found.volume["cubic_meters"]["lower"] == 7200

    add_imagery(project, write_raster(tmp_path / "south.tif", texture(40, 80, 9), north_up(1.25, south=150)))
    assert (project.totals("storm").estimate, project.totals("storm").uncovered) == (None, 2)
    new = named(project, project.sample("storm", tiles=2).tiles)
    assert [tile.id for tile in new] == [19, 20]
    paint_piles(project, lead, new)
    assert project.totals("storm").estimate.high_m2.value == 20 * 400

    assert order(project, lead, last.id, "exclude") is None
    clouded = project.totals("storm").estimate
    assert (clouded.high_m2.value, clouded.unseen_share) == (pytest.approx(17 * 400, rel=0.05), 0.15)
    project.mend(project.plan_removal("storm", file="south.tif"))
    assert project.totals("storm").estimate.high_m2.value == pytest.approx(15 * 400, rel=0.05)
    project.mend(project.plan_removal("storm"))
    assert not project_flights(project)


def test_a_draw_is_made_once_from_two_tabs_and_can_be_undone(project, lead):
    (flight,), before = project_flights(project), {tile.id for tile in tiles_of(project, TileState.VOTING)}
    drawn = draw_sample(project, flight, 12, seen=[])
    with pytest.raises(Outdated, match="nothing was drawn"):
        draw_sample(project, flight, 12, seen=[])
    paint_piles(project, lead, worked_on := named(project, drawn.tiles)[:1])
    project.undo(drawn.step)
    assert {tile.id for tile in tiles_of(project, TileState.VOTING)} == before - {worked_on[0].id}
    assert project.totals("storm").sampled == 0 and len(tiles_of(project, TileState.COMPLETE)) == 1

    assert len(project.sample("storm").tiles) == 17
    for tiles, cause in [(1, "none is left"), (0, "1 to 5,000"), (10**6, "1 to 5,000")]:
        with pytest.raises(DebrislabError, match=cause):
            project.sample("storm", tiles=tiles)


def test_a_map_guides_the_draw_and_then_leads_with_its_estimate(project, lead, model, tmp_path):
    add_model(project, model)
    project.date_flight("storm", "2018-10-11")
    unchecked = project.map_event("storm", depth=DEPTHS, out=tmp_path / "out")
    assert (unchecked.summary["estimate"], unchecked.summary["volume"]["checked"]) == (None, False)
    for words in ("storm, 2018-10-11", "unchecked count", "Unchecked volume", "Fallen trees and other"):
        assert words in unchecked.report.read_text(encoding="utf-8")
    assert advice(project).startswith("Check the totals")

    cover = next(project.folder.glob("maps/*/*/.cover.npz"))
    with np.load(cover) as stored:
        np.savez(cover, keys=stored["keys"], shares=np.arange(18) == 17)
    drawn = project.sample("storm", tiles=4)
    with project.store.read() as session:
        chances = [session.get(CheckTile, tile.id).chance for tile in named(project, drawn.tiles)]
    assert drawn.by_model and tile_in(project, 5, 0).name in drawn.tiles
    assert sorted(chances) == pytest.approx([3 / 17] * 3 + [1])

    assert advice(project) == "Label the check sample: the totals wait for 4 tiles."
    paint_piles(project, lead, named(project, drawn.tiles))
    assert advice(project).startswith("The check sample is finished")
    set_guideline_text(project, f"{guideline_text(project)}\nDebris is <b>anything</b> broken, trees too.")
    (tmp_path / "out/letter.txt").write_text("kept")
    (county := tmp_path / "county.geojson").write_text(shapely.to_geojson(shapely.box(-86, 29.5, -85, 30.5)))
    checked = project.map_event("storm", zones=county, out=tmp_path / "out")
    assert checked.zones["adjusted_debris_m2"].sum() == pytest.approx(7000, abs=1)  # 7,200, rounded.
    assert checked.summary["estimate"]["high_m2"]["value"] == 7000 and checked.summary["volume"]["checked"]
    report = checked.report.read_text(encoding="utf-8")
    assert "7,000 m²" in report and "&lt;b&gt;anything" in report and "not counted" not in report
    assert "man-made material" in report and "If in doubt" not in report
    assert (tmp_path / "out/letter.txt").exists() and "heck" not in advice(project)
    with pytest.raises(DebrislabError, match="neither empty nor"):
        project.map_event("storm", out=tmp_path)


def test_a_forecast_leaves_out_the_tiles_that_are_finished(project):
    (flight,) = project_flights(project)
    now = replace(flight_totals(project, flight), left=1000, tiles=1000)
    alone, beside_finished = (
        forecast_draws(project, flight, one).offers[0].half_width for one in (now, replace(now, tiles=4000))
    )
    assert beside_finished == pytest.approx(alone / 4) and alone > 0


def test_excluded_tiles_and_black_holes_are_unseen_and_strips_are_counted(
    project, lead, model, tmp_path, monkeypatch
):
    pixels = texture(40, 96, 5)
    pixels[:, 8:24, 8:28], pixels[:, 30:33, 8:28] = 0, 0  # A gap of 500 m2, and a narrow shadow.
    add_imagery(project, write_raster(tmp_path / "south.tif", pixels, north_up(1.25, south=150)))
    add_model(project, model)
    answer_tile(project, (cloud := tile_in(project, 1, 1)).id, {lead: False})
    assert order(project, lead, cloud.id, "exclude") is None
    with monkeypatch.context() as older_version:
        older_version.setattr(Holes, "around", lambda _, brightness: brightness < 0)
        manifest = next(project.map_event("storm").folder.glob(".*/manifest.json"))
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 1}))
    paint_piles(project, lead, [tile for tile in tiles_of(project) if tile.id != cloud.id])
    made = project.map_event("storm")
    assert (made.summary["strips_m2"], made.summary["not_ingested_m2"]) == pytest.approx((1000, 0), rel=0.01)
    assert made.summary["estimate"] == asdict(project.totals("storm").estimate)
    assert "edge, 2.1% of the ground, count" in made.report.read_text(encoding="utf-8")
    assert made.summary["mapped_m2"] == pytest.approx(19 * 2500 + 1000 - 500, abs=40)
    with rasterio.open(made.raster) as raster:
        assert next(raster.sample([(650_075, 3_313_925)])) == [NO_DATA]


def test_ground_between_two_ingested_areas_is_named_and_takes_no_share_of_the_total(model, tmp_path):
    project = Project.create(tmp_path / "project", annotators_per_tile=1)
    row = write_raster(tmp_path / "row.tif", texture(40, 160, 1), north_up(1.25))
    cells = [
        shapely.box(650_005 + 50 * place, 3_313_955, 650_045 + 50 * place, 3_313_995) for place in range(4)
    ]
    cells = projected(np.array(cells), "EPSG:32616", LONLAT)
    for area in cells[[0, 3]]:
        project.ingest([row], event="storm", bbox=area.bounds)
    add_model(project, model)
    paint_piles(project, add_person(project, "Second lead", Role.LEAD), tiles_of(project))
    features = [{"type": "Feature", "geometry": cell.__geo_interface__} for cell in cells]
    (lots := tmp_path / "lots.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    made = project.map_event("storm", zones=lots)
    assert made.summary["not_ingested_m2"] == pytest.approx(5000, rel=0.01)
    assert made.summary["estimate"]["debris_m2"] == {"value": 800, "lower": 800, "upper": 800}
    assert made.zones["labelled_share"].tolist() == [1, 0, 0, 1]
    assert made.zones["adjusted_debris_m2"].isna().tolist() == [False, True, True, False]
    assert "leave out the 50% of this map that was not ingested" in made.report.read_text(encoding="utf-8")


def test_tiles_that_a_model_favoured_are_thinned_out_of_its_scores(project, lead):
    give_model(project, PILE)
    paint_piles(project, lead, named(project, project.sample("storm").tiles))
    with project.store.write() as session:
        for tile in list_tiles(session):
            tile.split, tile.shuffle = Split.TEST if tile.id <= 16 else Split.TRAIN, 125 * (tile.id % 8) + 60
            session.get(CheckTile, tile.id).chance = 0.1 if tile.id <= 8 else 0.4
    assert scores_on_test(project, [1])[1].tiles == 8 + 8 / 4
    assert compare_models(project, [1], Split.TEST).complete_tiles == 10, "None is left to score on."
    assert freeze_training_set(project, project.folder / "datasets/one", silent).left_out == {
        "check-sample": 6
    }
    assert project.export(project.folder.parent / "all").tiles == 18


def test_a_flight_that_is_all_excluded_has_no_map(project, lead, model):
    add_model(project, model)
    for tile in tiles_of(project):
        answer_tile(project, tile.id, {lead: False})
        order(project, lead, tile.id, "exclude")
    assert project.totals("storm").estimate.unseen_share == 1
    with pytest.raises(DebrislabError, match="Every tile is excluded"):
        project.map_event("storm")


def test_the_commands_draw_and_tell(project, lead, model):
    def debrislab(*words):
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout

    where = project.folder, "--event", "storm"
    assert "no check sample yet" in debrislab("totals", *where)
    names = json.loads(debrislab("sample", *where, "--tiles", 9, "--json"))["tiles"]
    paint_piles(project, lead, named(project, names))
    told = debrislab("totals", *where, "--depth", "low=0.1-0.2", "--depth", "high=1-2")
    assert "High density: 7,200 m2" in told and "1 to 2 m for high density" in told
    add_model(project, model)
    summary = json.loads(debrislab("map-event", *where, "--json"))
    assert summary["estimate"]["tiles"] == 9 and summary["volume"]["depths_m"]["high"] == [1, 2]
