import shutil
import zipfile

import numpy as np
import pytest
from sqlalchemy import update

import debrislab
from consensus.errors import Incomplete
from db.schema.tables import Tile
from db.schema.vocabulary import Split, TileState
from db.tiles import survey
from db.tiles.rounds import CellArea
from debrislab.rounds import ranking
from debrislab.rounds.choosing import add_tiles, choose_from_pool
from debrislab.search import index, indexing, shortlist
from debrislab.search.index_file import ABSENT, keys_of
from debrislab.search.similar import debris_so_far, find_similar
from debrislab.worker.workbench import Workbench
from tests.imagery.rasters import north_up, texture, write_raster
from tests.jobs import work
from tests.labeling_app.cli.test_commands import debrislab as command  # noqa: F401
from tests.projects import add_imagery, add_team, answer_tile, box, make_project, tile_now, tiles_of
from tests.surveys import COLUMNS, ROWS, SIDE, colour_of, coloured, surveyed_project
from tests.tiny_models import save_tiny_clipseg, save_tiny_dinov2

POOL = TileState.POOL


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    return {"clipseg": save_tiny_clipseg(folder / "clipseg"), "dinov2": save_tiny_dinov2(folder / "dinov2")}


@pytest.fixture(scope="module")
def original(tmp_path_factory, weights):
    with surveyed_project(tmp_path_factory.mktemp("survey"), weights["dinov2"]) as project:
        return project.folder


@pytest.fixture
def project(tmp_path, original):
    return debrislab.Project(shutil.copytree(original, tmp_path / "project"))


@pytest.fixture
def in_short_turns(monkeypatch):
    monkeypatch.setattr(indexing, "TURN_SECONDS", 0)


def label(project, positives, negatives=()):
    (user,) = project.team = getattr(project, "team", None) or add_team(project, 1)
    add_tiles(project, [tile.id for tile in (*positives, *negatives)])
    for tile in (*positives, *negatives):
        answer_tile(project, tile.id, {user: box(4, 4, 24, value=int(tile in positives))})


def indexed(project):
    tiles = tiles_of(project)
    with index.SurveyIndex(project).file.open() as view:
        return [tile for tile, row in zip(tiles, view.rows_of(keys_of(tiles)), strict=True) if row != ABSENT]


def best_ranked(project, count):
    """By their looks: those beside debris are left out."""
    debris = [tile for tile in tiles_of(project, TileState.COMPLETE) if tile.positive]
    ranked = [tile for tile in tiles_of(project, POOL) if tile.interest is not None]
    ranked = [tile for tile in ranked if not any(are_beside(tile, other) for other in debris)]
    return sorted(ranked, key=lambda tile: -tile.interest)[:count]


def are_beside(one, other):
    return max(abs(one.cell_column - other.cell_column), abs(one.cell_row - other.cell_row)) == 1


@pytest.mark.parametrize("kind", ["clipseg", "dinov2"])
def test_the_worker_ranks_the_whole_pool_before_there_is_a_model_and_follows_the_labels(
    project, weights, kind
):
    project.change_settings({"training": {"backbone": str(weights[kind])}, "rounds": {"pool_sample": 40}})
    assert not work(project) and index.index_progress(project).is_whole and not best_ranked(project, 1)
    reds, blues = coloured(project, "red", POOL), coloured(project, "blue", POOL)
    label(project, reds[:1], coloured(project, "plain")[:3])
    assert not work(project) and not shortlist.is_outdated(project)
    assert {colour_of(project, tile) for tile in best_ranked(project, 8)} == {"red"}
    assert {tile.split for tile in best_ranked(project, 99)} == {Split.TRAIN}
    label(project, blues[:4], reds[1:4])
    assert not work(project)
    assert {colour_of(project, tile) for tile in best_ranked(project, 3)} == {"blue"}


def test_val_tiles_stay_a_random_sample_and_their_labels_steer_nothing(project):
    def val_chosen():
        with project.store.read() as session:
            chosen = choose_from_pool(session, 20)
        return [tile_id for tile_id in chosen if tile_now(project, tile_id).split is Split.VAL]

    label(project, coloured(project, "blue", split=Split.VAL))
    assert not shortlist.is_outdated(project) and not debris_so_far(project)
    label(project, coloured(project, "red")[:1])
    before = val_chosen()
    project.index()
    assert colour_of(project, best_ranked(project, 1)[0]) == "red"
    assert val_chosen() == before and len(before) == 4
    with project.store.write() as session:
        session.execute(update(Tile).where(Tile.split == Split.VAL).values(interest=1))
    assert val_chosen() == before


def test_a_retrain_with_no_server_finds_more_than_a_random_sample_holds(project):
    label(project, coloured(project, "red")[:2], coloured(project, "plain")[:6])
    left = {tile.id for tile in coloured(project, "red", POOL)}
    assert project.retrain().ranked and not shortlist.is_outdated(project)
    assert left <= {tile.id for tile in tiles_of(project) if tile.interest is not None} and len(left) > 8


def test_a_retrain_with_no_time_to_index_starts_beside_the_debris(project, monkeypatch):
    monkeypatch.setattr(ranking, "INDEXING_SECONDS", 0)
    red = coloured(project, "red")[5]
    label(project, [red], coloured(project, "plain")[:2])
    beside = {t.id for t in tiles_of(project, POOL) if t.split is Split.TRAIN and are_beside(t, red)}
    assert project.retrain().ranked and not indexed(project)
    assert set() < beside <= {tile.id for tile in tiles_of(project) if tile.interest is not None}


def test_a_part_is_spread_out_is_usable_and_is_not_done_twice(project, in_short_turns):
    red = coloured(project, "red", POOL)[0]
    label(project, [red])
    bench = Workbench(project)
    assert indexing.index_some(bench) == indexing.BATCH_TILES
    part, west = indexed(project), min(tile.cell_column for tile in tiles_of(project))
    train = [tile for tile in tiles_of(project) if tile.split is Split.TRAIN]
    pressing = {tile.id for tile in train if tile.state is not POOL or are_beside(tile, red)}
    assert pressing < {tile.id for tile in part}
    assert {(tile.cell_column - west) // 6 for tile in part if tile.id not in pressing} == {0, 1, 2, 3}
    assert index.index_progress(project) == index.IndexProgress(len(part), ROWS * COLUMNS, False)

    late = coloured(project, "blue", split=Split.VAL)[0]
    found = find_similar(project, [late.id], late.flight_id)
    assert (found.tile_ids, found.examples_missing) == ([], 1)
    indexing.index_some(bench)
    found = find_similar(project, [late.id], late.flight_id)
    assert colour_of(project, tile_now(project, found.tile_ids[0])) == "blue" and found.candidates_missing

    indexing.index_some(Workbench(project))
    while indexing.index_some(bench):
        pass
    assert index.SurveyIndex(project).file.size() == ROWS * COLUMNS and not index.is_due(project)


def test_more_like_these_keeps_to_the_train_pool_of_the_place(project):
    project.index()
    example, *others = coloured(project, "blue", POOL)
    found = find_similar(project, [example.id, 10**6], example.flight_id)
    assert set(found.tile_ids[: len(others)]) == {tile.id for tile in others}
    train = [tile for tile in tiles_of(project, POOL) if tile.split is Split.TRAIN and tile.id != example.id]
    assert set(found.tile_ids) == {tile.id for tile in train}
    column = CellArea((others[-1].cell_column,) * 2, (0, 10**7))
    found = find_similar(project, [example.id], example.flight_id, column)
    assert set(found.tile_ids) == {tile.id for tile in train if tile.cell_column == column.columns[0]}
    assert not find_similar(project, [example.id], example.flight_id + 1).candidates


def test_it_follows_tiles_that_are_added_replaced_and_removed(project):
    def is_whole_after_work():
        assert index.is_due(project) and not work(project) and not index.is_due(project)
        return len(indexed(project)) == len(tiles_of(project))

    def strip(name, side, seed):
        place = north_up(50 / side, south=1000)
        return write_raster(project.folder / name, texture(side, 3 * side, seed), place)

    assert is_whole_after_work()
    add_imagery(project, strip("coarse.tif", SIDE, 1), "other")
    assert is_whole_after_work()
    ids = [tile.id for tile in tiles_of(project)]
    add_imagery(project, strip("fine.tif", 2 * SIDE, 2), "other", one_flight=True)
    assert [tile.id for tile in tiles_of(project)] == ids and is_whole_after_work()
    add_imagery(project, strip("before.tif", SIDE, 3), "other", before=True, flight="May")
    assert not index.is_due(project)
    project.mend(project.plan_removal("storm"))
    assert is_whole_after_work() and index.SurveyIndex(project).file.size() == 3


def test_another_backbone_or_precision_is_never_mixed_in(project, weights, request):
    def made_by():
        assert not work(project) and len(indexed(project)) == len(tiles_of(project))
        with index.SurveyIndex(project).file.open() as view:
            return view.header.made_by

    request.getfixturevalue("without_bfloat16")
    first = made_by()
    project.change_settings({"training": {"preset": "thorough", "seed": 3}})
    assert not index.is_due(project)
    project.change_settings({"training": {"backbone": str(weights["clipseg"])}})
    second = made_by()
    request.getfixturevalue("with_bfloat16")
    add_imagery(
        project, write_raster(project.folder / "a.tif", texture(SIDE, SIDE, 0), north_up(2, 9000)), "b"
    )
    assert len({first, second, made_by()}) == 3


def test_a_damaged_tile_is_named_and_holds_up_neither_the_index_nor_a_round(project):
    label(project, coloured(project, "red")[:2], coloured(project, "plain")[:2])
    project.change_settings({"rounds": {"pool_sample": 400}})
    tile = coloured(project, "blue", POOL)[0]
    whole = (path := project.tile_path(tile.content_hash)).read_bytes()
    path.write_bytes(b"rot")
    assert project.retrain().ranked
    with pytest.raises(Incomplete, match=f"(?s)All but 1 tile.*{tile.name}"):
        project.index()
    assert tile.name in work(project)[indexing.STEP]
    path.write_bytes(whole)
    assert project.index().is_whole


def test_it_is_in_no_backup_and_comes_back_when_deleted(project, tmp_path, command):  # noqa: F811
    assert f"holds {ROWS * COLUMNS} tiles" in command("index", project.folder)
    debrislab.back_up(project, tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert not [name for name in backup.namelist() if "index" in name or "looks" in name]
    shutil.rmtree(project.cache_folder)
    with index.SurveyIndex(project).writing():
        assert not index.is_due(project)
    assert index.is_due(project) and project.index().indexed == len(indexed(project))


def test_both_engines_read_the_survey_alike(tmp_path, engine):
    project = make_project(tmp_path, tiles=4, annotators=1, rounds={"tiles": 1})
    with project.store.write() as session:
        session.execute(update(Tile).values(split=Split.TRAIN))
    first, second, third = tiles_of(project, POOL)
    label(project, [first], [second])
    with project.store.read() as session:
        whole, (pool, keys) = survey.read_survey(session), survey.train_pool(session, 1, None)
        assert (survey.count_train(session), survey.count_and_newest(session)) == ([1, 1, 1], (4, 4))
    kinds = (whole.positive, whole.negative, whole.in_pool)
    assert [whole.ids[kind].tolist() for kind in kinds] == [[first.id], [second.id], [third.id]]
    assert (pool.tolist(), keys.tolist()) == ([third.id], keys_of([third]).tolist())
    assert np.isnan(whole.cells[:, 1:]).all()
