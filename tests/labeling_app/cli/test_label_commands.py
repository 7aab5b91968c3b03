import json
import zipfile

from PIL import Image

from tests.labeling_app.cli.test_commands import debrislab  # noqa: F401 (a fixture)
from tests.projects import box, make_project, stored_masks


def test_a_dry_run_names_what_to_map_and_the_import_takes_it(debrislab, tmp_path):  # noqa: F811
    project = make_project(tmp_path / "p", tiles=2, annotators=1)
    Image.fromarray(box(value=255)).save("t00.png")
    Image.fromarray(box(value=7)).save("t01.png")
    command = ["import-labels", "p", "t00.png", "t01.png", "--annotator", "A"]
    said = debrislab(*command, "--dry-run", fails=True)
    assert "--white-is" in said and "unknown class '7'" in said
    command += ["--white-is", "high", "--map", "7=Low density"]
    assert "7 as low density, white as high density" in debrislab(*command, "--dry-run")
    assert json.loads(debrislab("status", "p", "--json"))["complete"] == 0
    assert "Imported 2 masks" in debrislab(*command)
    assert [stored_masks(project, tile_id)["A"].max() for tile_id in (1, 2)] == [2, 1]
    debrislab("export", "p", "out.zip", "--format", "cvat")
    assert "labelmap.txt" in zipfile.ZipFile("out.zip").namelist()

    for mistake, cause in {
        "--annotator A --map 7": "rubble=high",
        "--annotator A --map 7=rubble": "Choose one of: none, low",
        "--annotator A --format voc": "label-studio",
        "--annotator A --event Ida": "Its events are: storm",
        "--annotator A --format coco": "ends in .json",
        "--format masks": "--annotator",
    }.items():
        assert cause in debrislab("import-labels", "p", "t00.png", *mistake.split(), fails=True)
