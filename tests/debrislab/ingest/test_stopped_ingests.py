"""An ingest that is under way, was stopped, or met damage."""

import shutil
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from consensus.errors import DebrislabError
from db.schema.vocabulary import Split, TileState
from debrislab.ingest import tile_storing
from debrislab.ingest.filling import Filling
from debrislab.ingest.ingesting import ingest
from debrislab.ingest.options import IngestOptions
from debrislab.ingest.sources import recorded_sources
from debrislab.maps.events.inputs import flight_imagery
from debrislab.project.status import project_flights
from imagery import ingest as cutting
from imagery.files.disk_space import SPARE_BYTES
from imagery.ingest import Grid, Mosaic, mosaic
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import add_imagery, add_team, claim, make_project, tiles_of, vote, write_images

PIXELS = 16


class Stop(BaseException):
    pass


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(tile_storing, "TILES_PER_COMMIT", 4)
    monkeypatch.setattr(mosaic, "MAX_BLOCK_CELLS", 2)
    return make_project(tmp_path / "project", tiles=0, annotators=1, rounds={"tiles": 16})


def survey(folder, files=2, rows=10):
    """Side by side, each 10 cells wide."""
    folder.mkdir()
    for number in range(files):
        pixels = texture(rows * PIXELS, 10 * PIXELS, number)
        place = north_up(50 / PIXELS, east=500 * number)
        write_raster(folder / f"{number}.tif", pixels, place, compress="deflate", blockysize=PIXELS)
    return folder


def stop_at(share, project, path, **options):
    def progress(step, done, total):
        if step.startswith("Cutting") and done >= share * total:
            raise Stop

    with pytest.raises(Stop):
        ingest(project, [path], IngestOptions("storm", **options), progress)


def cells_painted(monkeypatch):
    painted, paint = [], Mosaic.paint
    monkeypatch.setattr(
        Mosaic, "paint", lambda self, block, **rest: painted.extend(block) or paint(self, block, **rest)
    )
    return painted


def pictures(project):
    return {tile.name: tile.content_hash for tile in tiles_of(project)}


def cells_in_map(project):
    imagery = flight_imagery(project, project_flights(project)[0])
    with Mosaic(Grid(32616, 50), imagery.sources) as whole:
        return set(whole.read(whole.cells())), imagery


@pytest.mark.parametrize("options", [{}, {"before": True}], ids=["labelled", "before"])
def test_after_a_kill_only_what_is_left_is_cut(project, tmp_path, monkeypatch, options):
    folder = survey(tmp_path / "in")
    with monkeypatch.context() as killed:
        killed.setattr(Filling, "_tidy_records", lambda *_: None)
        stop_at(0.88, project, folder, **options)
    painted = cells_painted(monkeypatch)
    with monkeypatch.context() as unhashed:
        unhashed.delattr("imagery.ingest.source.content_hash")
        result = add_imagery(project, folder)
    assert len(painted) == result.added == 200 - result.cut_before <= 0.12 * 200 + 4
    assert add_imagery(project, folder).known_files == 2
    if not options:
        add_imagery(whole := make_project(tmp_path / "whole", tiles=0), folder)
        assert pictures(project) == pictures(whole)


def test_cells_that_gave_no_tile_are_not_read_again_either(project, tmp_path, monkeypatch):
    mask = np.arange(20 * PIXELS) < np.full((10 * PIXELS, 1), 5 * PIXELS)
    path = write_raster(tmp_path / "a.tif", texture(*mask.shape), north_up(50 / PIXELS), mask=mask)
    stop_at(0.88, project, path)
    painted = cells_painted(monkeypatch)
    result = add_imagery(project, path)
    assert len(painted) <= 0.12 * 200 + 4 and (len(tiles_of(project)), result.under_covered) == (50, 150)
    assert not list(project.folder.glob("cache/*"))


def test_a_neighbour_that_joins_a_stopped_ingest_still_completes_the_cells_between(project, tmp_path):
    west = write_raster(tmp_path / "west.tif", texture(500, 80))
    stop_at(0.8, project, west)
    add_imagery(project, write_raster(tmp_path / "east.tif", texture(500, 70, 1), north_up(east=80)))
    add_imagery(project, west)
    assert [project.picture(tile).valid.all() for tile in tiles_of(project)] == [True] * 30


def test_plain_images_that_were_stored_are_not_cut_again(project, tmp_path, monkeypatch):
    stop_at(0.88, project, images := write_images(tmp_path / "in", 50))
    cut, cut_plain = [], cutting.cut_plain
    monkeypatch.setattr(
        cutting, "cut_plain", lambda source, *rest: cut.append(source) or cut_plain(source, *rest)
    )
    add_imagery(project, images)
    assert len(cut) <= 0.12 * 50 + 4 and len(tiles_of(project)) == 50


def test_people_label_a_round_from_all_over_the_survey_while_the_rest_is_cut(project, tmp_path):
    (person,), seen = add_team(project, 1), []

    def label_meanwhile(step, done, total):
        if not seen and (in_round := tiles_of(project, TileState.VOTING)):
            seen.extend([done / total, in_round])
            vote(project, person, claim(project, person, "vote")[0], False)

    result = ingest(project, [survey(tmp_path / "in", 4)], IngestOptions("storm"), label_meanwhile)
    share_cut, in_round = seen
    assert share_cut < 0.1 and len(in_round) == result.joined_round == 16 and result.added == 400
    west, south = (min(getattr(tile, at) for tile in tiles_of(project)) for at in ("cell_column", "cell_row"))
    parts = Counter(((tile.cell_column - west) // 10, (tile.cell_row - south) // 5) for tile in in_round)
    assert max(parts.values()) <= 3 and Split.VAL in {tile.split for tile in in_round}
    assert len(tiles_of(project, TileState.COMPLETE)) == 1


def test_a_cancelled_ingest_maps_its_tiles_and_forgets_the_files_it_never_reached(project, tmp_path):
    project.change_settings({"rounds": {"tiles": 200}})
    stop_at(0.3, project, survey(tmp_path / "in"))
    cells = {(tile.cell_column, tile.cell_row) for tile in tiles_of(project)}
    assert len(recorded_sources(project)) == 1 and len(cells) > 50 and cells <= cells_in_map(project)[0]


def test_a_damaged_file_keeps_its_whole_tiles_in_the_map_until_a_sound_copy_comes(project, tmp_path):
    path = survey(tmp_path / "in", 1, rows=20) / "0.tif"
    sound = path.read_bytes()
    path.write_bytes(sound[: len(sound) // 2] + bytes(3000) + sound[len(sound) // 2 + 3000 :])
    assert "damaged" in ingest(project, [path], IngestOptions("storm")).problems[0]
    mapped, imagery = cells_in_map(project)
    assert mapped == {(tile.cell_column, tile.cell_row) for tile in tiles_of(project)} and len(mapped) >= 20
    assert imagery.left_out[0].startswith("0.tif could not be read to its end")

    path.write_bytes(sound)
    add_imagery(project, path)
    mapped, imagery = cells_in_map(project)
    assert (len(mapped), len(imagery.sources), imagery.left_out, imagery.notes) == (200, 1, [], [])


@pytest.mark.parametrize("kind", ["survey", "plain"])
def test_tiles_that_would_not_fit_are_refused_before_any_is_stored(project, tmp_path, monkeypatch, kind):
    folder = survey(tmp_path / "in") if kind == "survey" else write_images(tmp_path / "in", 40)
    roomy = make_project(tmp_path / "roomy", tiles=0)
    ingest(roomy, [folder], IngestOptions("Ian"))
    needed = sum(path.stat().st_size for path in roomy.folder.glob("tiles/**/*.png"))
    disk = SimpleNamespace(total=10**12, free=SPARE_BYTES + 0.9 * needed)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)

    with pytest.raises(DebrislabError, match=r"tiles would take about.*Free some space"):
        ingest(project, [folder], IngestOptions("Ian"))
    assert not (list(project.folder.glob("tiles/**/*.png")) or project_flights(project))

    disk.free = SPARE_BYTES + 1.1 * needed
    ingest(project, [folder], IngestOptions("Ian"))
    assert len(tiles_of(project)) == len(tiles_of(roomy))
