import json

import pytest
from PIL import Image

from consensus.errors import DebrislabError
from db.review.shelves import ReviewFilter, Shelf, count_matching
from debrislab import Project
from tests.debrislab.ingest.test_flights import picture_of_ground
from tests.projects import add_imagery, add_person, answer_tile, box, make_project, stored_masks, tiles_of


def with_three_flights(folder):
    project = make_project(folder, tiles=0, annotators=1)
    for seed, options in enumerate([{}, {"flight": "June"}, {"before": True}]):
        add_imagery(project, picture_of_ground(folder / f"imagery/{seed}.tif", seed, side=32), **options)
    return Project(folder)


def masks_by(project, name):
    return [stored_masks(project, tile.id).get(name) for tile in tiles_of(project)]


def test_polygons_come_back_to_their_flight_and_are_a_question_where_they_name_none(tmp_path):
    project = with_three_flights(tmp_path / "project")
    painter, drawn = add_person(project, "Painter"), [box(), box(12, 12, value=2)]
    for tile, mask in zip(tiles_of(project), drawn, strict=True):
        answer_tile(project, tile.id, {painter: mask})
    project.export(tmp_path / "out", format="geojson")
    layer = tmp_path / "out/debris.geojson"
    project.import_labels(layer, format="geojson", annotator="Back")
    assert all((back == mask).all() for back, mask in zip(masks_by(project, "Back"), drawn, strict=True))

    document = json.loads(layer.read_bytes())
    document["features"] = [one for one in document["features"] if one["properties"].pop("flight") == "June"]
    for feature in document["features"]:
        del feature["properties"]["tile"]
    layer.write_text(json.dumps(document))
    with pytest.raises(DebrislabError, match=r"flights 'first' and 'June' of event 'storm'.*`flight`"):
        project.import_labels(layer, format="geojson", annotator="Asked")
    with pytest.raises(DebrislabError, match="Those that do are: first, June"):
        project.import_labels(layer, format="geojson", annotator="Asked", flight="before")
    assert masks_by(project, "Asked") == [None, None]
    project.import_labels(layer, format="geojson", annotator="Asked", flight="june")
    first, june = masks_by(project, "Asked")
    assert first is None and (june == drawn[1]).all()
    with project.store.read() as session:
        assert count_matching(session, ReviewFilter(Shelf.ALL, flight_id=2)) == 1


def test_photos_of_one_name_on_two_flights_need_the_flight(tmp_path):
    project = Project(make_project(tmp_path / "project", tiles=0).folder)
    for flight, shade in (("May", 90), ("June", 160)):
        (tmp_path / flight).mkdir()
        Image.new("RGB", (32, 32), (shade, 99, 99)).save(tmp_path / flight / "roof.png")
        add_imagery(project, tmp_path / flight, flight=flight)
    Image.fromarray(box()).save(mask := tmp_path / "roof.png")
    with pytest.raises(DebrislabError, match="Choose a flight"):
        project.import_labels(mask, annotator="A")
    project.import_labels(mask, annotator="A", flight="June")
    assert [tile.flight.name for tile in tiles_of(project) if stored_masks(project, tile.id)] == ["June"]
