"""Which flight files join, and that the wrong picture never wins."""

import datetime
import shutil

import pytest
from sqlalchemy import delete

from consensus.errors import DebrislabError
from db.schema.tables import SourceFile
from debrislab import Project
from debrislab.ingest.sources import recorded_sources
from debrislab.project.status import project_events, project_flights
from imagery.ingest import SeveralMoments
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import make_project, tiles_of, write_images
from tests.real_data import real_data


@pytest.fixture
def project(tmp_path):
    return Project(make_project(tmp_path / "project", tiles=0).folder)


@pytest.fixture
def flown(tmp_path):
    """Writes two cells of ground that is unlike that of any other call."""
    seeds = iter(range(99))

    def write(name, pixels=32, east=0):
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        ground = texture(8, 16, next(seeds)).repeat(pixels // 8, 1).repeat(pixels // 8, 2)
        return write_raster(path, ground, north_up(50 / pixels, east=east))

    return write


def stored(project):
    flights = project_flights(project, with_before=True)
    return (
        [(flight.name, flight.date and str(flight.date)) for flight in flights],
        {one.source.path.name: one.flight.name for one in recorded_sources(project)},
        [(tile.name, tile.content_hash, tile.split) for tile in tiles_of(project)],
    )


def test_two_dates_are_a_question_that_stores_nothing_and_each_answer_works(project, flown, tmp_path):
    flown("2021-03-01/pre.tif", 64), flown("2022-09-30/post.tif"), flown("2022-11-15/cleared.tif")
    with pytest.raises(SeveralMoments, match=r"2021-03-01.*2022-09-30.*`date`.*`one_flight`"):
        project.ingest(tmp_path / "in", event="Ian")
    assert not project_events(project) and not list(project.folder.glob("tiles/*/*"))

    project.ingest(tmp_path / "in", event="Ian", date=datetime.date(2021, 3, 1), before=True)
    project.ingest(tmp_path / "in", event="Ian", date="2022-11-15", flight="November")
    with pytest.raises(SeveralMoments, match="already in the flight"):
        project.ingest(tmp_path / "in", event="Ian")
    project.ingest(tmp_path / "in", event="Ian", flight="storm")
    flights, files, tiles = before = stored(project)
    assert flights == [("before", "2021-03-01"), ("storm", "2022-09-30"), ("November", "2022-11-15")]
    assert files == {"pre.tif": "before", "post.tif": "storm", "cleared.tif": "November"} and len(tiles) == 4
    assert project.ingest(tmp_path / "in", event="Ian").known_files == 3 and stored(project) == before


@pytest.mark.parametrize("earlier_is", ["in place", "deleted", "unrecorded"])
@pytest.mark.parametrize("name", ["pre.tif", "2021-03-01.tif"])
def test_a_finer_file_from_before_the_storm_replaces_no_tile(project, flown, name, earlier_is):
    project.ingest(storm := flown("2022-09-30.tif"), event="Ian")
    if earlier_is == "deleted":
        storm.unlink()
    elif earlier_is == "unrecorded":
        with project.store.write() as session:
            session.execute(delete(SourceFile))
    before, finer = stored(project), flown(name, 64)
    for answer in ({}, {"flight": "first"}):
        with pytest.raises(SeveralMoments, match="`before`"):
            project.ingest(finer, event="Ian", **answer)
        assert stored(project) == before
    assert project.ingest(finer, event="Ian", before=True).added == 2
    assert stored(project)[2] == before[2]


def test_joplin_before_the_tornado_replaces_none_of_its_tiles(project):
    project.ingest(real_data("joplin/tile_32524-6161.tif"), event="Joplin")
    before = stored(project)
    with pytest.raises(SeveralMoments):
        project.ingest(real_data("joplin-before"), event="Joplin")
    assert stored(project) == before


def test_one_flight_lets_the_finest_win(project, flown):
    project.ingest(flown("a.tif"), event="Ian")
    assert project.ingest(flown("b.tif", 64), event="Ian", one_flight=True).tiles == {"improved": 2}


def test_among_several_flights_a_file_joins_by_its_date_or_is_asked_about(project, flown):
    project.ingest(flown("2022-09-30/a.tif"), event="Ian")
    project.ingest(flown("b.tif"), event="Ian", flight="cleared", date="2022-11-15")
    assert project.ingest(flown("2022-11-15/c.tif", east=100), event="Ian").flight == "cleared"
    assert project.ingest(flown("d.tif", east=100), event="Ian", date="2022-09-30").flight == "first"
    before = stored(project)
    for name in ("e.tif", "2022-10-20/f.tif"):
        with pytest.raises(DebrislabError, match=r"first \(2022-09-30\), cleared \(2022-11-15\).*`flight`"):
            project.ingest(flown(name, east=200), event="Ian")
    assert stored(project) == before


def test_other_ground_of_another_month_joins_the_only_flight_with_a_remark(project, flown):
    project.ingest(flown("2022-09-30.tif"), event="Ian")
    assert not project.ingest(flown("2022-09-29.tif", east=100), event="Ian").notes
    assert "of 2021-03-01" in project.ingest(flown("2021-03-01.tif", east=200), event="Ian").notes[0]
    assert stored(project)[0] == [("first", "2022-09-29")]


def test_a_file_stays_in_its_flight_and_a_flight_keeps_its_kind(project, flown, tmp_path):
    project.ingest(storm := flown("a.tif"), event="Ian")
    before = stored(project)
    for files, options, refusal in [
        (storm, {"before": True}, "already in flight 'first'"),
        (shutil.copy(storm, tmp_path), {"flight": "June"}, "already in flight 'first'"),
        (flown("b.tif"), {"flight": "First", "before": True}, "one that people label"),
        (write_images(tmp_path / "photos", 1), {"before": True}, "plain image"),
        (storm, {"flight": " "}, "Give the flight a name"),
        (storm, {"date": "30/9/22"}, "not a date"),
    ]:
        with pytest.raises(DebrislabError, match=refusal):
            project.ingest(files, event="Ian", **options)
        assert stored(project) == before


def test_a_wrong_band_order_is_corrected_in_its_flight_alone(project, flown):
    project.ingest(flown("a.tif"), event="Ian")
    project.ingest(later := flown("b.tif"), event="Ian", flight="June")
    old = [project.picture(tile).pixels for tile in tiles_of(project)]
    project.ingest(later, event="Ian", bands=(3, 2, 1))
    new = [project.picture(tile).pixels for tile in tiles_of(project)]
    assert (new[0] == old[0]).all() and (new[3] == old[3][..., ::-1]).all()
