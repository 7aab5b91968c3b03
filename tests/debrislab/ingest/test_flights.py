from db.tiles.records import neighbours
from db.tiles.surroundings import before_around
from debrislab.backup.checking import check_project
from debrislab.backup.restoring import restore_backup
from debrislab.backup.writing import write_backup
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_status
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import add_imagery, make_project, tiles_of


def picture_of_ground(path, seed, side=96, meters=50 / 32):
    path.parent.mkdir(exist_ok=True)
    return write_raster(path, texture(side, side, seed), north_up(meters))


def test_each_flight_has_its_own_tiles_and_a_before_flight_is_only_looked_at(tmp_path, engine):
    project = make_project(tmp_path / "project", tiles=0)
    add_imagery(project, picture_of_ground(tmp_path / "a.tif", 1), before=True)
    assert not tiles_of(project)
    add_imagery(project, picture_of_ground(tmp_path / "b.tif", 2))
    first = tiles_of(project)
    add_imagery(project, picture_of_ground(tmp_path / "c.tif", 3), flight="June")
    later = [tile for tile in tiles_of(project) if tile.flight_id != first[0].flight_id]

    assert len(first) == 9 and project_status(project).count() == 18
    assert [tile.name for tile in first] == [f"storm_e{t.cell_column}_n{t.cell_row}" for t in first]
    assert [tile.name for tile in later] == [tile.name.replace("storm", "storm_June") for tile in first]
    write_backup(project.folder, project.store, tmp_path / "backup.zip")
    restore_backup(tmp_path / "backup.zip", tmp_path / "restored")
    restored = OpenProject(tmp_path / "restored")
    with restored.store.read() as session:
        assert {tile.flight_id for tile in neighbours(session, later[4]).values()} == {later[4].flight_id}
        before = before_around(session, first[4])[0, 0]
        assert before is before_around(session, later[4])[0, 0] and before.cell_row == first[4].cell_row
    assert not check_project(restored.folder).problems
    restored.tile_path(before.content_hash).unlink()
    assert len(check_project(restored.folder).problems) == 1
