import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from PIL import Image
from sqlalchemy import delete

from consensus.classes import NO_DATA
from consensus.errors import DebrislabError
from db.schema.tables import SourceFile
from db.schema.vocabulary import Role, TileState
from debrislab import Project
from debrislab.ingest.sources import flight_sources, record_sources
from debrislab.maps.events.inputs import flight_imagery
from debrislab.maps.events.job import TimeLeft
from debrislab.maps.events.results import EventMap
from debrislab.maps.running.model import MapModel
from debrislab.project.status import project_flights
from imagery.ingest import Bbox, Url
from tests.event_maps import TILE_PIXELS, add_model, map_event, project_with_flights, tile_in, tiny_model
from tests.imagery.rasters import NORTH, WEST, bbox_of, north_up, texture, write_raster
from tests.projects import add_imagery, add_person, answer_tile, box, order, tiles_of, write_images


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Of 48 m tiles, so that neither the map's blocks nor its pixels line up with the event's tiles."""
    return tiny_model(tmp_path_factory.mktemp("model"), tile_meters=48)


@pytest.fixture
def project(tmp_path, model):
    project = project_with_flights(tmp_path / "project")
    add_model(project, model)
    return project


def read_map(made):
    """The classes, and how far each pixel's centre lies east and south of the imagery's corner."""
    with rasterio.open(made.download("debris.tif")) as raster:
        east, north = raster.transform @ tuple(np.indices(raster.shape)[::-1] + 0.500001)
        return raster.read(1), east - WEST, NORTH - north


def test_complete_tiles_replace_the_model_exactly_and_it_is_not_run_again(project, monkeypatch):
    made = map_event(project)
    expected, east, south = read_map(made)
    assert made.summary()["labelled_m2"] == 0
    assert len(list(made.blocks())) > 1

    lead, (one, two) = add_person(project, "Lead", Role.LEAD), (add_person(project, name) for name in "AB")
    labels = {
        (across, 0): np.random.default_rng(across).choice(np.uint8([0, 1, 2]), (40, 40))
        for across in range(6)
    }
    for place, mask in labels.items():
        answer_tile(project, tile_in(project, *place).id, {one: mask})
    answer_tile(project, tile_in(project, 0, 1).id, {one: False})
    labels[0, 1] = np.zeros((40, 40), np.uint8)
    held, excluded = tile_in(project, 1, 1), tile_in(project, 2, 1)
    answer_tile(project, held.id, {one: box(side=18, size=40), two: box(20, 20, 18, size=40)})
    answer_tile(project, excluded.id, {one: box(side=40, value=2, size=40)})
    order(project, lead, excluded.id, "exclude")
    assert [tile_in(project, across, 1).state for across in (1, 2)] == [TileState.HELD, TileState.EXCLUDED]

    for (across, down), mask in labels.items():
        inside = (east // 50 == across) & (south // 50 == down) & (expected != NO_DATA)
        rows, columns = ((meters[inside] % 50 * TILE_PIXELS / 50).astype(int) for meters in (south, east))
        expected[inside] = mask[rows, columns]
    expected[(east // 50 == 2) & (south // 50 == 1)] = NO_DATA
    monkeypatch.delattr(MapModel, "load")
    map_event(project)
    assert (read_map(made)[0] == expected).all()
    summary = made.summary()
    assert summary["labelled_m2"] == pytest.approx(7 * 2500, rel=0.02)
    assert summary["high_m2"] == pytest.approx((expected == 2).sum() * summary["meters_per_pixel"] ** 2, 1e-3)

    marks = [np.array(Image.open(io.BytesIO(made.marks(block, coarse=False)))) for block in made.blocks()]
    assert sum((picture == 2).sum() for picture in marks) == (expected == 2).sum()


def test_the_tiles_of_moved_and_changed_files_give_the_same_map(project, tmp_path):
    expected, *_ = read_map(map_event(project))
    shutil.move(project.folder / "imagery/west.tif", tmp_path)
    (project.folder / "imagery/east.tif").write_bytes(b"another file")
    made = map_event(project)
    classes, summary = read_map(made)[0], made.summary()
    assert ((classes == NO_DATA) == (expected == NO_DATA)).all()
    assert (classes == expected).mean() > 0.98
    assert (summary["sources"], summary["failures"]) == (["east.tif", "west.tif"], [])
    assert all(words in str(summary["notes"]) for words in ("west.tif is no longer", "east.tif has changed"))

    project.tile_path(tile_in(project, 0, 0).content_hash).unlink()
    imagery = flight_imagery(project, project_flights(project)[0])
    assert len(imagery.sources) == 17
    assert "1 tile." in imagery.left_out[0]


def test_plain_images_and_urls_are_explained_and_only_ingested_areas_are_mapped(project, tmp_path):
    add_imagery(project, write_images(tmp_path / "photos", 1), "photos")
    with pytest.raises(DebrislabError, match="plain pictures"):
        map_event(project, flight_id=2)

    one, other = flight_sources(project, 1)
    remote = replace(one.source, path=Url("http://127.0.0.1/flight.tif"))
    areas = (Bbox(-85.5, 29.9, -85.4, 30), Bbox(-85.3, 29.8, -85.2, 29.9))
    record_sources(project, [replace(one, source=remote, asked=areas[:1]), replace(other, asked=areas)])
    imagery = flight_imagery(project, project_flights(project)[1])
    assert (imagery.sources[0], len(imagery.sources)) == (other.source, 1 + 9)
    assert imagery.notes[0].startswith("flight.tif was ingested from a web address")
    assert str(imagery.bbox) == "-85.5,29.8,-85.2,30"


def label_all_high(project, tiles):
    person = add_person(project, "Painter")
    for tile in tiles:
        answer_tile(project, tile.id, {person: box(side=TILE_PIXELS, value=2, size=TILE_PIXELS)})


@pytest.mark.parametrize("forgotten", [["east.tif"], ["east.tif", "west.tif"]])
def test_tiles_without_a_recorded_source_are_mapped_with_their_labels(project, forgotten):
    """As an ingest of the last release left them when it was stopped."""
    whole = map_event(project).summary()["mapped_m2"]
    label_all_high(project, [tile_in(project, 5, 0), tile_in(project, 4, 2)])
    with project.store.write() as session:
        session.execute(delete(SourceFile).where(SourceFile.path.in_(f"imagery/{n}" for n in forgotten)))
    summary = map_event(project).summary()
    assert summary["mapped_m2"] == pytest.approx(whole, rel=0.001)
    assert summary["labelled_m2"] == pytest.approx(5000, rel=0.02)
    assert f"mapped as stored: {9 * len(forgotten)} tiles" in str(summary["notes"])

    add_imagery(project, project.folder / "imagery")
    assert len(flight_imagery(project, project_flights(project)[0]).sources) == 2


def test_the_tiles_of_an_area_are_mapped_whole(project, tmp_path):
    path = write_raster(tmp_path / "wide.tif", texture(120, 240, 9), north_up(50 / TILE_PIXELS, east=1000))
    add_imagery(project, path, "part", bbox=str(bbox_of((1045, 1055), (20, 30))))
    label_all_high(project, tiles := [tile for tile in tiles_of(project) if tile.flight_id == 2])
    summary = map_event(project, flight_id=2).summary()
    assert len(tiles) == 2 and summary["labelled_m2"] == pytest.approx(5000, rel=0.02)
    assert summary["mapped_m2"] < 6000


def test_each_flight_has_a_map_of_its_own_picture_and_labels(project, tmp_path):
    for seed, options in enumerate([{"flight": "June"}, {"before": True}], 7):
        path = write_raster(tmp_path / f"{seed}.tif", texture(80, 80, seed), north_up(50 / TILE_PIXELS))
        add_imagery(project, path, **options)
    label_all_high(project, [tile for tile in tiles_of(project) if "June" in tile.name])
    public = Project(project.folder)
    for flight, refusal in [
        (None, "one with `flight`: first, June"),
        ("before", "neither"),
        ("May", "no flight"),
    ]:
        with pytest.raises(DebrislabError, match=refusal):
            public.map_event("storm", flight=flight)
    public.date_flight("storm", "2022-06-03", flight="June")
    june, first = (public.map_event("storm", flight=name).summary for name in ("june", "first"))
    assert june["high_m2"] == june["labelled_m2"] == pytest.approx(10_000, rel=0.02)
    assert (june["sources"], first["sources"]) == (["7.tif"], ["east.tif", "west.tif"])
    assert (june["dates"], first["dates"]) == (["2022-06-03"], [])
    assert first["labelled_m2"] == 0 and EventMap(project, 2, 1).summary() == june
    assert public.tiles()["flight"].value_counts().to_dict() == {"first": 18, "June": 4}


def test_time_left_ignores_loading_and_resumed_work():
    shown, now = [], 0
    progress = TimeLeft(lambda step, done, total: shown.append(step), lambda: now)
    for now, step, done in [(0, "A", 500), (90, "A", 510), (100, "A", 520), (590, "A", 995), (600, "B", 0)]:  # noqa: B007
        progress(step, done, 1000)
    assert shown == ["A", "A", "A (about 8 minutes left)", "A (under a minute left)", "B"]
