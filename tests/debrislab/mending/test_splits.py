"""Splits go by ground: as tiles come in, and when a lead changes an event's."""

import shutil

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from PIL import Image
from rasterio import Affine

from consensus.errors import DebrislabError
from db.schema.tables import Model
from db.schema.vocabulary import JobKind, Split, Stage, TileState
from debrislab import Project
from debrislab.labeling.tasks import claim_tasks
from debrislab.project.history import list_steps
from debrislab.project.status import project_events
from debrislab.rounds.model_deletion import plan_deletion
from debrislab.splits.known_ground import cell_of
from imagery.files.crs import projected
from imagery.ground import strips_of
from tests.imagery.rasters import UTM, bbox_of, texture, write_ground, write_raster
from tests.jobs import add_job, run
from tests.projects import add_team, answer_tile, box, give_model, tiles_of, vote_on_all, write_images
from tests.real_data import real_data


def splits(project, event=None):
    tiles = (tile for tile in tiles_of(project) if event in (None, tile.event.name))
    return {tile.name: tile.split for tile in tiles}


def val_share(project):
    return np.mean([tile.split is Split.VAL for tile in tiles_of(project)])


def by_block(project):
    found = {}
    for tile in tiles_of(project):
        found.setdefault(tile.block, set()).add(tile.split)
    return found.values()


def refused(project, path, match, **options):
    before = splits(project)
    with pytest.raises(DebrislabError, match=match):
        project.ingest(path, **options)
    assert splits(project) == before


@pytest.mark.parametrize("name", ["tile_32524-6161.tif", "tile_31500-5137.tif"])
def test_one_joplin_file_is_a_fifth_val(project, name):
    project.ingest(real_data(f"joplin/{name}"), event="Joplin")
    assert 0.17 < val_share(project) < 0.23 and all(len(one) == 1 for one in by_block(project))


def test_a_resaved_joplin_file_is_no_test_event_but_its_neighbour_is(project, tmp_path):
    project.ingest(original := real_data("joplin/tile_32524-6161.tif"), event="Joplin")
    rasterio.shutil.copy(original, tmp_path / "copy.tif", compress="jpeg")
    refused(project, tmp_path / "copy.tif", "same ground as event 'Joplin'", event="Held", split="test")
    assert project.ingest(real_data("joplin/tile_31500-6161.tif"), event="Held", split="test").added


def test_it_stays_near_a_fifth_as_it_grows_and_stored_tiles_keep_their_split(project, area):
    so_far, shares = {}, []

    def watch(*_):
        shares.extend([val_share(project)] if len(tiles_of(project)) > 100 else [])

    for number, (columns, rows, east) in enumerate([(9, 10, 0), (3, 10, 9), (28, 10, 12)]):
        project.ingest(area(f"a{number}", columns, rows, east, 1, number), event="Ian", progress=watch)
        assert 0.15 < val_share(project) < 0.25 and splits(project).items() >= so_far.items()
        so_far = splits(project)
    assert len(set(shares)) >= 3
    assert min(shares) > 0.12 and max(shares) < 0.28 and all(len(one) == 1 for one in by_block(project))


def test_other_flights_and_events_of_the_same_ground_share_its_split(project, area):
    project.ingest(area("first", 12, 9), event="Ian")
    project.ingest(area("later", 14, 6, -2, 1, seed=1), event="Ian", flight="later")
    project.ingest(area("milton", 6, 11, 5, 1, seed=2), event="Milton")
    project.ingest(area("coarse", 12, 8, seed=3), event="Helene", tile_meters=100)
    assert all(len(one) == 1 for one in by_block(project)) and 0.1 < val_share(project) < 0.3


def assert_no_ground_trains_and_scores(project):
    ground = {split: [] for split in Split}
    for tile in tiles_of(project):
        (cell,) = strips_of([cell_of(tile)])
        outline = shapely.transform(cell, lambda points, side=tile.event.tile_meters: points * side)
        ground[tile.split].extend(projected(np.array([outline]), f"EPSG:{tile.event.epsg}", UTM))
    train, val, neither = (shapely.union_all(ground[one]) for one in (Split.TRAIN, Split.VAL, Split.NEITHER))
    assert (train & val).area < 1 and min((neither & train).area, (neither & val).area) > 1000


@pytest.mark.parametrize("other_grid", ["size", "zone"])
def test_a_tile_of_another_grid_on_both_train_and_val_ground_is_neither(project, area, tmp_path, other_grid):
    if other_grid == "zone":
        place = Affine(2e-5, 0, -83.9, 0, -2e-5, 30)
        project.ingest(
            write_raster(tmp_path / "east.tif", texture(60, 60), place, "EPSG:4326"), event="Milton"
        )
    project.ingest(area("first", 10, 4), event="Ian")
    options = {"tile_meters": 70} if other_grid == "size" else {}
    result = project.ingest(area("second", 10, 4, seed=1), event="Milton", **options)
    assert_no_ground_trains_and_scores(project)
    before = splits(project)
    neither = [tile for tile in tiles_of(project) if tile.split is Split.NEITHER]
    assert f"ground of both: {len(neither)} tiles" in result.notes[-1]
    if other_grid == "zone":
        return
    project.ingest(area("third", 10, 4, seed=2), event="Helene")
    assert list(splits(project, "Helene").values()) == list(splits(project, "Ian").values())
    for side in ("test", "train"):
        project.mend(project.plan_split(["Milton", "Helene", "Ian"], side))
    assert splits(project).items() >= before.items()
    (user,) = add_team(project, 1)
    for tile in (neither[0], tiles_of(project)[0]):
        answer_tile(project, tile.id, {user: False})
    exported = project.export(tmp_path / "dataset")
    assert (exported.tiles, exported.left_out["neither"]) == (1, 1)
    assert project.export(tmp_path / "coco", format="coco").tiles == 2


def test_an_event_over_the_edge_of_a_utm_zone_takes_its_neighbour_s_grid(project, tmp_path):
    for event, west in (("West", -84.004), ("East", -84.002)):
        place = Affine(2e-5, 0, west, 0, -2e-5, 30)
        project.ingest(
            write_raster(tmp_path / f"{event}.tif", texture(300, 300, len(event)), place, "EPSG:4326"),
            event=event,
        )
    assert {event.epsg for event in project_events(project)} == {32616}
    assert all(len(one) == 1 for one in by_block(project))


@pytest.mark.parametrize("first_is_test", [False, True])
def test_the_same_ground_is_never_on_both_sides(project, area, tmp_path, first_is_test):
    first, second = ("test", None) if first_is_test else (None, "test")
    project.ingest(original := area("a", 4.6, 4), event="Ian", split=first)
    elsewhere = {"event": "Other", "split": second}
    refused(project, area("resaved", 4.6, 4, compress="lzw"), "46,000 m2 of the same ground", **elsewhere)
    refused(
        project,
        area("corner", 4, 4, 4, 3, seed=1),
        "1,500 m2.*debrislab event split",
        tile_meters=70,
        **elsewhere,
    )
    refused(
        project,
        write_ground(tmp_path / "zone.tif", "EPSG:32617", Affine.scale(1, -1)),
        "same ground",
        **elsewhere,
    )
    with rasterio.open(original) as raster:
        Image.fromarray(np.moveaxis(raster.read(), 0, 2)).save(tmp_path / "unplaced.png")
    refused(project, tmp_path / "unplaced.png", "is a copy of a picture", **elsewhere)
    exported = shutil.copy(project.tiles()["image"][5], tmp_path / "exported.png")
    refused(project, exported, "is a copy of a picture", **elsewhere)
    assert [event.name for event in project_events(project)] == ["Ian"]

    assert project.ingest(area("adjoining", 3.4, 4, 4.58, seed=2), **elsewhere).added
    part = bbox_of((10, 190), (260, 340))
    box_text = f"{part.west},{part.south},{part.east},{part.north}"
    assert project.ingest(area("taller", 4, 8, seed=3), bbox=box_text, **elsewhere).added == 8
    assert project.ingest(area("old", 4, 4, seed=4), before=True, **elsewhere).tiles


def test_it_is_refused_between_two_zones_too(project, area, tmp_path):
    far_east = write_raster(
        tmp_path / "east.tif", texture(60, 60), Affine(2e-5, 0, -83.9, 0, -2e-5, 30), "EPSG:4326"
    )
    project.ingest(area("west", 2, 2, seed=1), event="Ian")
    project.ingest(far_east, event="Held", split="test")
    assert {event.epsg for event in project_events(project)} == {32616, 32617}
    refused(project, area("across", 2, 2, 1, seed=2), "same ground as event 'Ian'", event="Held")


def test_a_resaved_plain_image_keeps_to_its_original_s_side_and_split(project, tmp_path):
    originals = write_images(tmp_path / "in", 20, size=64)
    (copies := tmp_path / "copies").mkdir()
    for path in originals.iterdir():
        turned = Image.open(path).transpose(Image.Transpose(int(path.stem[1:]) % 7))
        turned.save(copies / f"copy-{path.stem}.jpg", quality=85)
    project.ingest(originals, event="Ian")
    assert val_share(project) == 0.2
    refused(project, copies, "is a copy of a picture in event 'Ian'", event="Held", split="test")
    project.ingest(copies, event="Again")
    assert splits(project, "Again") == {
        f"copy-{name}": split for name, split in splits(project, "Ian").items()
    }
    with pytest.raises(DebrislabError, match="same ground as event 'Again'"):
        project.plan_split("Ian", "test")
    assert (
        project.ingest(write_images(tmp_path / "new", 3, 64, seed=1), event="Held", split="test").added == 3
    )


@pytest.mark.parametrize("crop_first", [False, True])
def test_a_crop_and_its_photo_stay_on_one_side(project, tmp_path, crop_first):
    photo = Image.fromarray(np.moveaxis(texture(150, 550), 0, 2)).resize((1100, 300))
    photo.save(tmp_path / "photo.jpg")
    photo.crop((251, 40, 503, 237)).rotate(90, expand=True).save(tmp_path / "crop.jpg")
    first, second = (tmp_path / name for name in ("photo.jpg", "crop.jpg")[:: -1 if crop_first else 1])
    project.ingest(first, event="Held", split="test")
    refused(project, second, "is a copy of a picture in the test event 'Held'", event="Ian")


def test_crops_share_their_photo_s_split_and_a_photo_of_both_splits_has_neither(project, tmp_path):
    photos = write_images(tmp_path / "photos", 10, size=128)
    for path in sorted(photos.iterdir()):
        Image.open(path).crop((9, 30, 100, 125)).save(photos / f"crop-{path.stem}.jpg")
    project.ingest(photos, event="Ian")
    found = splits(project)
    assert val_share(project) == 0.2 and all(found[name] is found[name[-3:]] for name in found)
    both = Image.new("RGB", (256, 128))
    for left, split in ((0, Split.TRAIN), (128, Split.VAL)):
        name = next(name for name in found if found[name] is split)[-3:]
        both.paste(Image.open(photos / f"{name}.png"), (left, 0))
    both.save(tmp_path / "both.jpg")
    project.ingest(tmp_path / "both.jpg", event="Ian")
    assert splits(project)["both"] is Split.NEITHER


def test_a_stray_tick_changes_no_stored_tile_and_names_the_remedy(project, area):
    project.ingest(area("a", 3, 3), event="Ian")
    refused(project, area("b", 3, 3, 3, seed=1), "debrislab event split", event="Ian", split="test")


def test_a_split_changes_both_ways_and_is_undone(engine, project, area):
    project.ingest(area("a", 7, 9), event="Ian")
    project.ingest(area("b", 5, 9, 7, seed=1), event="Ian")
    labelled, original = tiles_of(project, TileState.VOTING)[0], splits(project)
    answer_tile(project, labelled.id, {add_team(project, 1)[0]: box(size=20)})
    (step,) = project.mend(project.plan_split("ian", "test")).steps
    assert set(splits(project).values()) == {Split.TEST} and len(project.annotations()) == 1
    project.undo(step)
    assert splits(project) == original

    (there,) = project.mend(project.plan_split("Ian", "test")).steps
    project.ingest(area("c", 12, 3, 0, 9, seed=2), event="Ian")
    (back,) = project.mend(project.plan_split("Ian", "train")).steps
    assert splits(project).items() >= original.items() and 0.15 < val_share(project) < 0.25
    with pytest.raises(DebrislabError, match="changed again"):
        project.undo(there)
    project.undo(back)
    with pytest.raises(DebrislabError, match="test event already"):
        project.plan_split("Ian", "test")


def test_a_change_is_refused_if_outdated_or_beside_a_job_and_finished_after_a_kill(
    project, area, monkeypatch
):
    project.ingest(area("a", 8, 8), event="Ian", split="test")
    shown = project.plan_split("Ian", "train")
    project.ingest(area("b", 2, 8, 8, seed=1), event="Ian")
    with pytest.raises(DebrislabError, match="has changed since"):
        project.mend(shown)

    def die(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("db.history.sweeps._move_across", die)
        project.mend(project.plan_split("Ian", "train"))
    Project(project.folder).close()
    assert val_share(project) == 0.2
    add_job(project, JobKind.RETRAIN, {})
    with pytest.raises(DebrislabError, match="running already"):
        project.undo(list_steps(project)[0].id)


def test_events_that_share_ground_cross_together(project, area):
    project.ingest(area("a", 8, 8), event="Ian", split="test")
    project.ingest(area("b", 8, 8, 2, 2, seed=1), event="Milton", split="test")
    with pytest.raises(DebrislabError, match="both at once"):
        project.plan_split("Ian", "train")
    project.mend(project.plan_split(["Ian", "Milton"], "train"))
    assert all(one in ({Split.TRAIN}, {Split.VAL}) for one in by_block(project))


def test_a_pre_label_that_someone_was_given_keeps_its_event_from_the_test_set(project, area):
    project.ingest(area("a", 2, 2), event="Ian")
    (user,) = add_team(project, 1)
    vote_on_all(project, user)
    give_model(project, box(size=20))
    with project.store.write() as session:
        session.get(Model, 1).imported = True
    assert project.plan_split("Ian", "test").tiles == 4
    assert claim_tasks(project, user, Stage.MASK, 1)[0].prelabel
    with pytest.raises(DebrislabError, match="pre-label on 1 tile"):
        project.plan_split("Ian", "test")


def test_trained_ground_never_becomes_val_or_test_even_after_a_removal(trained):
    project, strip = Project(trained.folder), trained.folder / "imagery" / "strip.tif"
    learnt = [tile for tile in tiles_of(project, TileState.COMPLETE) if tile.split is Split.TRAIN]
    with pytest.raises(DebrislabError, match="models 1 and 2 used 12 tiles"):
        project.plan_split("Ian", "test")
    project.mend(project.plan_removal("Ian"))
    refused(project, strip, "removed from event 'Ian' after a model", event="Held", split="test")
    project.ingest(strip, event="Ian", tile_meters=30)
    for tile in (tile for tile in tiles_of(project) if tile.split is Split.VAL):
        for old in learnt:
            apart = [
                abs((a + 0.5) * 30 - (b + 0.5) * 50)
                for a, b in ((tile.cell_column, old.cell_column), (tile.cell_row, old.cell_row))
            ]
            assert max(apart) >= 40
    with pytest.raises(DebrislabError, match="after a model was trained"):
        project.plan_split("Ian", "test")
    with project.store.write() as session:
        session.get(Model, 1).is_current = False
    run(project, JobKind.DELETE_MODELS, **plan_deletion(project, [1, 2]).request.model_dump())
    assert project.plan_split("Ian", "test").tiles
