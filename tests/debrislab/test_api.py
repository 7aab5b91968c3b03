import inspect
import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import debrislab
from debrislab import DebrislabError, Incomplete, Project
from tests.projects import add_team, answer_tile, box, make_project, tiles_of, write_images


@pytest.fixture
def project(tmp_path):
    make_project(tmp_path / "project", annotators=2).store.close()
    with Project(str(tmp_path / "project")) as project:
        yield project


@pytest.fixture
def model(trained):
    return debrislab.load_model(Project(trained.folder).models()["folder"][0])


def test_every_public_name_is_described_and_in_the_manual():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    methods = {name: one for name, one in vars(Project).items() if not name.startswith("_")}
    for name, one in (methods | {name: getattr(debrislab, name) for name in debrislab.__all__}).items():
        assert inspect.getdoc(getattr(one, "__func__", one)) and re.search(rf"\b{name}\b", page), name


def test_the_tables(project):
    assert (
        project.annotations().empty and project.models().empty and project.agreement()["value"].isna().all()
    )
    first, second = add_team(project, 2)
    answer_tile(project, 1, {first: box(side=2)})
    answer_tile(project, 1, {first: box(), second: box(0, 1)})
    answer_tile(project, 2, {first: True})
    tiles = project.tiles()
    assert tiles["state"].tolist() == ["complete", "painting", "voting", "voting"]
    assert tiles["positive"].isna().tolist() == [False, True, True, True] and tiles["positive"][0]
    assert Image.open(tiles["image"][0]).size == (32, 32)
    assert project.annotations()[["tile", "annotator", "stage"]].to_numpy().tolist() == [
        ["t00", "Annotator 1", "mask"],
        ["t00", "Annotator 2", "mask"],
        ["t01", "Annotator 1", "vote"],
    ]
    assert project.agreement().iloc[-1].tolist() == ["dice", "Annotator 1", "Annotator 2", 1, 0.9]
    status = project.status()
    assert (status["tiles"]["voting"], status["in_round"].sum(), status.attrs["positive"]) == (2, 4, 1)


def test_a_project_that_is_held_open_follows_a_change_made_in_the_app(project, tmp_path):
    first, second = add_team(project, 2)
    answer_tile(project, 1, {first: box(), second: box(0, 1)})
    Project(project.folder).change_settings({"labeling": {"rule": "majority"}})
    project.export(tmp_path / "out")
    assert np.asarray(Image.open(tmp_path / "out/masks/t00.png")).sum() == 90


def test_a_bad_file_raises_after_the_rest_have_gone_in(project, tmp_path):
    (write_images(tmp_path / "in", 2, seed=1) / "bad.tif").write_text("no raster")
    with pytest.raises(Incomplete, match=r"bad\.tif") as raised:
        project.ingest((tmp_path / "in").glob("*"), event="Ian")
    assert raised.value.result.added == 2

    Image.fromarray(box(value=7)).save(tmp_path / "t02.png")
    assert (
        "unknown class"
        in project.import_labels(tmp_path / "t02.png", annotator="A", dry_run=True).problems[0]
    )
    with pytest.raises(Incomplete, match=r"Map it \(`map`\)"):
        project.import_labels(tmp_path / "t02.png", annotator="A")
    step = project.import_labels(str(tmp_path / "t02.png"), annotator="A", map={7: "high"}).step
    assert len(project.annotations()) == 1
    assert project.annotations()["seconds"].dtype == project.tiles()["longitude"].dtype == float  # All empty.
    project.undo(step)
    assert project.annotations().empty


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda p: Project(p.folder / "none"), "not a project.*`Project.create`"),
        (lambda p: Project(7), "`folder` can't be 7"),
        (lambda p: Project.create(p.folder), "a project already"),
        (lambda p: Project.create(p.folder / "new", annotators_per_tile=0), "annotators_per_tile"),
        (lambda p: Project.create(p.folder / "new", backbone="dino"), "Choose clipseg, dinov2"),
        (lambda p: p.ingest([], event="Ian"), "list of paths is empty"),
        (lambda p: p.ingest([None], event="Ian"), "`paths` can't be"),
        (lambda p: p.ingest("in", event="Ian", split="val"), "`split` can't be 'val'. It should be 'test'"),
        (lambda p: p.ingest("in", event="Ian", tile_meters=-5), "`tile_meters` is -5"),
        (lambda p: p.ingest("in", event="Ian", bbox=(1, 2, 0, 3000)), "`bbox` .* not in degrees"),
        (lambda p: p.import_labels("masks"), r"Name the annotator \(`annotator`\)"),
        (lambda p: p.export(p.folder / "out", rule="mean"), "ceiling-mean"),
        (lambda p: p.map_event("Ida"), "Its events are: storm"),
        (lambda p: p.map_event("storm"), "needs a model"),
        (lambda p: debrislab.train("dataset", "model", epochs=0), "`epochs` can't be 0"),
        (lambda p: debrislab.train("dataset", "model", steps=2), "'steps'. It takes dataset, out, backbone"),
        (lambda p: debrislab.load_model(p.folder), "not a model folder.*`debrislab.train`"),
        (lambda p: debrislab.merge_masks([]), "masks are none"),
        (lambda p: debrislab.merge_masks([[[0, 1], [1]]]), "`masks` holds lists of different lengths"),
        (lambda p: debrislab.merge_masks(box()), r"shapes \(32,\)"),
        (lambda p: debrislab.merge_masks([box(), box(size=16)]), "of one shape"),
        (lambda p: debrislab.merge_masks([box() * 0.5]), "hold 0.5, which is no class"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_printed(project, call, said, capfd):
    with pytest.raises(DebrislabError, match=said):
        call(project)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("rule", "pixels"), [("ceiling-mean", 104), ("majority", 100), ("weighted", 100)])
def test_masks_are_merged_by_each_rule(rule, pixels):
    masks = [box(), box().astype(bool), (box() + box(20, 20, 2)).tolist()]
    merged = debrislab.merge_masks(masks, rule=rule)
    assert (merged.dtype, merged.sum()) == (np.uint8, pixels)


def test_a_model_takes_a_path_an_image_or_an_array(trained, model):
    path = trained.tile_path(tiles_of(trained)[0].content_hash)
    image = Image.open(path)
    masks = [
        model.predict(one) for one in (path, str(path), image, np.asarray(image), np.asarray(image, int))
    ]
    assert all(np.array_equal(mask, masks[0]) for mask in masks) and masks[0].shape == (32, 32)
    assert (model.predict(Image.new("RGBA", (20, 10))) == np.full((10, 20), 255)).all()
    for wrong, said in (
        (np.zeros((3, 32, 32), np.uint8), "transpose"),
        (np.ones((8, 8, 3)), "Scale them"),
        (None, "shape"),
        ([np.asarray(image), np.asarray(image)[:5]], "different lengths"),
    ):
        with pytest.raises(DebrislabError, match=said):
            model.predict(wrong)


def test_a_round_is_ended_and_its_event_mapped_by_zone(trained, tmp_path, capfd):
    project, steps = Project(trained.folder), []
    ended = project.retrain(progress=lambda step, done, total: steps.append(step))
    assert (ended.trained, ended.next_round) == (3, 4) and "Ending the round" in steps
    assert project.map_event("ian").zones.empty

    east, north = project.tiles()[["longitude", "latitude"]].iloc[0]
    corners = [[east + x / 10**4, north + y / 10**4] for x, y in ((0, 0), (1, 0), (1, 1), (0, 0))]
    zone = {"type": "Feature", "properties": {"id": "007", "name": "=NA"}}
    zone["geometry"] = {"type": "Polygon", "coordinates": [corners]}
    (tmp_path / "lots.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [zone]}))
    made = project.map_event("Ian", zones=tmp_path / "lots.geojson")
    assert made.zones[["id", "name", "coverage"]].iloc[0].tolist() == ["007", "=NA", "whole"]
    assert 20 < made.zones["mapped_m2"][0] < 80 and made.summary["labelled_m2"] > 0
    assert all(path.is_file() for path in (made.report, made.raster, made.polygons))
    assert capfd.readouterr() == ("", "")


def test_an_interrupt_stays_an_interrupt(project, tmp_path):
    def interrupt(step, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        project.ingest(write_images(tmp_path / "in", 2, seed=1), event="Ian", progress=interrupt)
    assert project.ingest(tmp_path / "in", event="Ian").added == 2


def test_a_notebook_shows_progress_unless_told_not_to(project, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    project.ingest(write_images(tmp_path / "in", 2, seed=1), event="Ian", progress=False)
    assert capsys.readouterr() == ("", "")
    project.ingest(write_images(tmp_path / "more", 2, seed=2), event="Ian")
    assert "Cutting plain images" in capsys.readouterr().err


def test_a_backup_is_made_checked_and_restored(project, tmp_path):
    assert debrislab.back_up(project, tmp_path / "b.zip").size and not debrislab.check(project).problems
    with Project.restore(tmp_path / "b.zip", tmp_path / "again") as restored:
        assert restored.tiles()["name"].equals(project.tiles()["name"])
