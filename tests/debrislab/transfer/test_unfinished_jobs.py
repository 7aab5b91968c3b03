"""Frames that nobody opened are not taken for "no debris"."""

import re
import shutil
from itertools import count

import pytest
from sqlalchemy import update

from db.schema.tables import Tile
from db.schema.vocabulary import Split
from debrislab.transfer.exporting import export_labels
from debrislab.transfer.importing import ImportOptions, import_labels
from imagery.label_formats.empty_runs import unlikely_runs
from tests.debrislab.transfer.test_which_image import write_labels
from tests.projects import box, give_model, make_project, stored_masks, tiles_of

HALF, WHOLE = "xxx.xx" + "." * 8, "xxx.xx" + "x..x.x.."
PEOPLE = (f"Painter {number}" for number in count())


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """No tile becomes complete, so that one test's labels say nothing about another's."""
    return make_project(tmp_path_factory.mktemp("jobs") / "project", tiles=len(HALF), annotators=15)


def job(folder, format, frames, order=range(99)):
    """`frames` has an x for each drawn one, in the order of work."""
    drawn = {f"t{number:02d}.png": frame == "x" for number, frame in zip(order, frames, strict=False)}
    return write_labels(format, folder / f"job-{len(list(folder.iterdir()))}", drawn)


def answers(project, who):
    masks = (stored_masks(project, tile.id).get(who) for tile in tiles_of(project))
    return "".join("?" if mask is None else "x" if mask.any() else "." for mask in masks)


@pytest.mark.parametrize(
    ("frames", "held"),
    [
        ("x" * 200 + "..", []),
        ("x.xx..x.x...", []),
        ("x" + "." * 8 + "x" + "." * 12 + "xx" + "." * 15, []),
        ("." * 30 + "x" + "." * 300, [(31, 331)]),
        ("xx.x" * 5 + "." * 8, [(20, 28)]),
        ("." * 50 + "xx.x" * 10, [(0, 50)]),
        (("xx.x" * 6 + "." * 26) * 3, [(24, 50), (74, 100), (124, 150)]),
    ],
)
def test_which_runs_are_too_long_to_be_chance(frames, held):
    assert unlikely_runs([frame == "x" for frame in frames]) == [range(*run) for run in held]


@pytest.mark.parametrize("format", ["cvat", "coco"])
def test_a_job_is_imported_as_far_as_it_is_done(project, tmp_path, format):
    options = ImportOptions(who := next(PEOPLE), format)
    half, whole = (job(tmp_path, format, frames) for frames in (HALF, WHOLE))
    for _ in range(2):
        (question,) = import_labels(project, [half], options).problems
        assert re.search("Left out 8 masks.*unfinished: t06.* to t13.*again.*--confirm-empty", question)
        assert answers(project, who) == "xxx.xx????????"
    assert not import_labels(project, [whole], options).problems and answers(project, who) == WHOLE

    (question,) = import_labels(project, [half], options).problems
    assert re.search("Left out 3 masks.*drawn debris before: t06.*, t09.*, t11", question)
    assert answers(project, who) == WHOLE
    import_labels(project, [half], ImportOptions(who, format, confirm_empty=True))
    assert answers(project, who) == HALF and not import_labels(project, [half], options).problems


def test_cvats_lists_give_the_order_and_the_subsets(project, tmp_path):
    folder = job(tmp_path, "cvat", "xxxxxx" + "......" + "..", order=range(13, -1, -1))
    (lists := folder / "ImageSets/Segmentation").mkdir(parents=True)
    for subset, numbers in {"Train": range(13, 1, -1), "Test": (0, 1)}.items():
        (lists / f"{subset}.txt").write_text("".join(f"t{number:02d}\r\n" for number in numbers))
    test, train = import_labels(project, [folder], ImportOptions(who := next(PEOPLE), "cvat")).problems
    assert (
        re.search("not one shape in .*Test.txt", test) and "Train.txt looks unfinished: t07 to t02" in train
    )
    assert answers(project, who) == "????????xxxxxx"


@pytest.mark.parametrize(("format", "asks"), [("masks", True), ("label-studio", False), ("labelme", False)])
def test_only_formats_that_hold_unopened_frames_are_doubted(project, tmp_path, format, asks):
    given = job(tmp_path, "cvat", HALF) / "SegmentationClass" if asks else job(tmp_path, format, HALF)
    result = import_labels(project, [given], ImportOptions(next(PEOPLE), format, dry_run=True))
    assert (result.imported, bool(result.problems)) == (6 if asks else 14, asks)


def test_our_exports_are_believed_only_for_complete_tiles(project, tmp_path):
    own = make_project(tmp_path / "own", tiles=len(HALF), annotators=1)
    give_model(own, box(4, 4))
    with own.store.write() as session:  # These go out blank.
        session.execute(update(Tile).where(Tile.id.in_([7, 12])).values(split=Split.VAL))
    export_labels(own, waiting := tmp_path / "waiting", "cvat", unlabelled=True)
    shutil.copytree(
        job(tmp_path, "cvat", "xxxx") / "SegmentationClass", waiting / "SegmentationClass", dirs_exist_ok=True
    )
    result = import_labels(own, [waiting], ImportOptions("Ana", "cvat", dry_run=True))
    assert result.imported == 4 and "looks unfinished" in result.problems[0]

    import_labels(own, [job(tmp_path, "masks", HALF)], ImportOptions("Ana"))
    export_labels(own, tmp_path / "out", "cvat")
    for format in ("cvat", "coco"):
        options = ImportOptions(next(PEOPLE), format, dry_run=True)
        unmarked = job(tmp_path, format, HALF)  # As it is after going through CVAT.
        for into, labels in ((project, tmp_path / "out"), (own, unmarked)):
            assert import_labels(into, [labels], options).imported == len(HALF)
