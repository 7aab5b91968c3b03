import pytest

from consensus.errors import DebrislabError
from debrislab.project.opening import OpenProject, create_project
from debrislab.project.settings import ProjectSettings, read_settings


@pytest.fixture
def path(tmp_path):
    return create_project(tmp_path, {}).folder / "debrislab.toml"


def test_a_new_file_holds_the_defaults(path):
    assert OpenProject(path.parent).settings == ProjectSettings()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_by_notepad_is_read_and_keeps_its_comments(path, encoding):
    text = path.read_text().replace("tiles = 200", "tiles = 50") + "# agreed with María\n"
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    OpenProject(path.parent).change_settings({"labeling": {"annotators_per_tile": 2}})
    settings = OpenProject(path.parent).settings
    assert (settings.rounds.tiles, settings.labeling.annotators_per_tile) == (50, 2)
    assert "agreed with María" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("annotators_per_tile = 3", "annotators_per_tile = 0", "labeling.annotators_per_tile = 0"),
        ("annotators_per_tile", "anotators_per_tile", "no such setting"),
        ('"imagery"', '"D:\\Imagery"', "single ones"),
        ("format_version = 1", "format_version = 2", "newer debrislab"),
        ('public_url = ""', 'public_url = "laptop:8501"', "http://field-laptop:8501"),
    ],
)
def test_a_bad_setting_is_named(path, old, new, message):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(DebrislabError, match=message):
        OpenProject(path.parent)


def test_a_backbone_is_known_as_people_spell_it(path):
    path.write_text(path.read_text().replace('"clipseg"', '"DINOv2"'))
    assert read_settings(path).training.backbone == "dinov2"


def test_an_emptied_file_is_not_taken_for_the_defaults(path):
    path.write_text("")
    with pytest.raises(DebrislabError, match="is empty"):
        read_settings(path)


def test_a_refused_change_leaves_the_file(path):
    before = path.read_bytes()
    with pytest.raises(DebrislabError):
        OpenProject(path.parent).change_settings({"rounds": {"tiles": 0}})
    assert path.read_bytes() == before


def test_the_public_url_is_spelled_as_browsers_do(path):
    project = OpenProject(path.parent)
    project.change_settings({"server": {"public_url": "HTTPS://Debris.Example.org:443/team"}})
    assert project.settings.server.public_url == "https://debris.example.org/team/"


def test_an_empty_database_file_is_named(tmp_path):
    create_project(tmp_path, {}).store.close()
    (tmp_path / "debrislab.sqlite").write_bytes(b"")
    with pytest.raises(DebrislabError, match="is empty"):
        OpenProject(tmp_path)
