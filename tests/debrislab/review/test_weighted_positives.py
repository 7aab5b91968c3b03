from db.review.answers import tile_answers
from debrislab.project.status import project_status
from debrislab.review.merging import Merger
from tests.projects import add_team, answer_tile, box, make_project, tiles_of


def test_a_tile_is_positive_exactly_when_its_exported_mask_is(tmp_path):
    """Two careless painters mark the same speck. Alone they would outvote the careful one."""
    labeling = {"rule": "weighted", "hold_share_of_tile": 1}
    project = make_project(tmp_path, tiles=25, labeling=labeling)
    careful, second, third, *careless = add_team(project, 5)
    doubtful, *others = tiles_of(project)
    answer_tile(project, doubtful.id, {careful: 0 * box(), **dict.fromkeys(careless, box(side=4))})

    def positives():
        project.reload_settings()
        with project.store.read() as session:
            merger, tiles = Merger(project, session), tiles_of(project)
            merged = [merger.final(tile_answers(session, tile)).any() for tile in tiles]
        assert [tile.positive for tile in tiles] == merged
        assert project_status(project).count(positive=True) == sum(merged)
        return merged

    assert positives()[0]
    for number, tile in enumerate(others):
        good = dict.fromkeys((careful, (second, third)[number % 2]), box(side=8))
        answer_tile(project, tile.id, good | {careless[number // 2 % 2]: box(8, 8, 24)})
    assert not positives()[0]
    project.change_settings({"labeling": {"rule": "majority"}})
    assert positives()[0]
    project.change_settings({"labeling": {"rule": "weighted"}})
    assert not positives()[0]
