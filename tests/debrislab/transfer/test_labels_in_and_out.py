import json

import numpy as np
import pytest
from PIL import Image

from consensus.errors import DebrislabError
from db.schema.vocabulary import Role, TileState
from debrislab.review.settling import Order, carry_out
from debrislab.transfer.exporting import export_dataset
from debrislab.transfer.importing import ImportOptions, import_labels
from imagery.dataset import read_dataset
from labeling_app.wording.results import export_in_words, import_in_words
from tests.projects import (
    add_imagery,
    add_person,
    basis_of,
    box,
    claim,
    make_project,
    order,
    stored_masks,
    tile_now,
    tiles_of,
    write_images,
)


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project", tiles=4)


def bring(project, annotator, masks, **options):
    folder = project.folder.parent / f"masks-{len(list(project.folder.parent.iterdir()))}"
    for name, mask in masks.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mask).save(folder / f"{name}.png")
    return import_labels(project, [folder], ImportOptions(annotator, **options))


@pytest.fixture
def labelled(project):
    """t00 is agreed on, t01 is empty, t02 is contested and t03 has one mask."""
    bring(project, "A", {"t00": box(value=1), "t01": box(value=0), "t02": box(), "t03": box()})
    bring(project, "B", {"t00": box(value=2), "t01": box(value=0), "t02": box()})
    bring(project, "../C", {"t00": box(value=2), "t01": box(value=0), "t02": box(20, 20)})
    return project


def test_imported_masks_count_as_votes_and_masks(labelled):
    assert [tile.state for tile in tiles_of(labelled)] == ["complete", "complete", "held", "painting"]


def test_export_holds_the_complete_tiles_and_says_what_it_left_out(labelled, tmp_path):
    result = export_dataset(labelled, tmp_path / "out", names=True)
    assert (
        export_in_words(result)
        == "Exported 2 tiles. Left out 2 tiles: 1 waiting for masks, 1 held for a lead."
    )
    agreed, empty = read_dataset(tmp_path / "out").tiles
    assert (agreed.positive, empty.positive) == (True, False)
    assert np.array_equal(agreed.read()[1], box(value=2))
    assert np.array_equal(agreed.read()[0], np.array(Image.open(labelled.folder / "imagery/t00.png")))
    assert agreed.prompt_path(2) and not agreed.prompt_path(1)
    assert np.array_equal(np.array(Image.open(tmp_path / "out/annotators/A/t00.png")), box(value=1))
    assert len(list((tmp_path / "out/annotators").iterdir())) == 3
    assert json.loads((tmp_path / "out/dataset.json").read_text())["rule"] == "ceiling-mean"


def test_held_tiles_are_exported_on_request(labelled, tmp_path):
    export_dataset(labelled, tmp_path / "out", include_held=True)
    assert np.array_equal(read_dataset(tmp_path / "out").tiles[2].read()[1], box() + box(20, 20))


def test_a_failed_export_leaves_nothing(labelled, tmp_path):
    labelled.tile_path(tile_now(labelled, 2).content_hash).unlink()
    before = set(tmp_path.iterdir())
    with pytest.raises(DebrislabError):
        export_dataset(labelled, tmp_path / "out")
    assert set(tmp_path.iterdir()) == before


def test_export_overwrites_nothing(labelled):
    with pytest.raises(DebrislabError, match="already exists"):
        export_dataset(labelled, labelled.folder)


def test_an_empty_export_says_why(project, tmp_path):
    with pytest.raises(DebrislabError, match="4 waiting for votes"):
        export_dataset(project, tmp_path / "out")


def test_an_export_comes_back_as_consensus_pixel_for_pixel(labelled, tmp_path):
    export_dataset(labelled, tmp_path / "out")
    other = make_project(tmp_path / "other", tiles=0)
    add_imagery(other, tmp_path / "out")
    assert len(tiles_of(other)) == 2 and not add_imagery(other, other.folder.parent / "out/images").tiles
    assert import_labels(other, [tmp_path / "out"], ImportOptions("All", as_consensus=True)).imported == 2
    export_dataset(other, tmp_path / "again")
    for before, after in zip(
        *(read_dataset(tmp_path / name).tiles for name in ("out", "again")), strict=True
    ):
        assert np.array_equal(before.read()[1], after.read()[1])


def test_importing_twice_changes_nothing_and_overrules_no_lead(project):
    bring(project, "A", {"t00": box()}, as_consensus=True)
    order = Order(tile=1, basis=basis_of(project, 1), action="consensus")
    assert carry_out(project, add_person(project, "Lead", Role.LEAD), [order]).done
    basis = basis_of(project, 1)
    again = bring(project, "a", {"t00": box()}, as_consensus=True)
    assert (again.imported, again.unchanged) == (0, 1) and basis_of(project, 1) == basis


def test_bad_masks_are_named_and_the_rest_go_in(project):
    masks = {
        "T00": box(),
        "t01": box(size=16),
        "t02": box(value=7),
        "nobody": box(),
        "a/t03": box(),
        "b/t03": box(value=2),
    }
    result = bring(project, "A", masks)
    assert result.imported == 1 and list(stored_masks(project, 1)) == ["A"]
    for cause in ("16 x 16", "t02.png", "No tile has this name", "one annotator at a time"):
        assert any(cause in problem for problem in result.problems)


def test_black_and_white_is_not_guessed(project):
    assert "--white-is" in bring(project, "A", {"t00": box(value=255)}).problems[0]
    bring(project, "A", {"t00": box(value=255)}, classes={"white": "high"})
    assert np.array_equal(stored_masks(project, 1)["A"], box(value=2))


def test_a_name_that_fits_two_tiles_is_not_guessed(project, tmp_path):
    add_imagery(project, write_images(tmp_path / "second", 1, seed=5), event="other")
    (problem,) = bring(project, "A", {"t00": box()}).problems
    suggested = problem.partition("one of: ")[2].partition(" (storm)")[0]
    assert bring(project, "A", {suggested: box()}).imported == 1 and stored_masks(project, 1)


def test_a_mask_for_a_pool_tile_brings_it_into_the_round(tmp_path):
    project = make_project(tmp_path / "project", tiles=4, rounds={"tiles": 1})
    tile = tiles_of(project, TileState.POOL)[0]
    bring(project, "A", {tile.name: box()})
    assert (tile_now(project, tile.id).state, tile_now(project, tile.id).round_id) == (TileState.PAINTING, 1)


def test_final_masks_do_not_replace_a_leads_decision(labelled):
    order(labelled, add_person(labelled, "Lead", Role.LEAD), 3, "majority")
    assert "a lead has decided the tile: 1" in import_in_words(
        bring(labelled, "D", {"t02": box(value=0)}, as_consensus=True)
    )
    assert tile_now(labelled, 3).positive


def test_nobody_is_asked_to_vote_on_what_they_imported_as_empty(project):
    user = add_person(project, "A")
    bring(project, "A", {"t00": box(value=0)})
    assert sorted(claim(project, user, "vote", 9)) == [2, 3, 4]


def test_a_projects_own_tiles_are_not_ingested_again(project):
    assert not add_imagery(project, project.folder).tiles
