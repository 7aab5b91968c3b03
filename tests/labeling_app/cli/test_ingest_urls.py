"""URLs are fetched for the command line alone, and their secrets are kept nowhere."""

from dataclasses import asdict

import pytest
from PIL import Image
from typer.testing import CliRunner

from consensus.errors import DebrislabError
from db.schema.vocabulary import JobKind
from debrislab.ingest.imagery_folder import imagery_choices
from debrislab.ingest.options import IngestOptions
from labeling_app.cli.main import app
from tests.imagery.range_server import serving
from tests.imagery.rasters import NORTH, WEST, bbox_of, north_up, texture, write_raster
from tests.jobs import add_job, run_job
from tests.projects import make_project, tiles_of


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project", tiles=0)


@pytest.fixture
def server(tmp_path):
    """Two files that meet 30 m into the third cell."""
    write_raster(tmp_path / "west.tif", texture(50, 130), driver="COG")
    write_raster(tmp_path / "east.tif", texture(50, 70), north_up(east=130), driver="COG")
    with serving(tmp_path) as server:
        yield server


def ingest_command(project, *words, event="storm"):
    ran = CliRunner().invoke(app, ["ingest", str(project.folder), "--event", event, *map(str, words)])
    return f"{ran.output} {ran.exception or ''}"


def ingest_from_the_page(project, *paths, **options):
    arguments = {"paths": list(map(str, paths)), "options": asdict(IngestOptions("storm", **options))}
    return run_job(project, add_job(project, JobKind.INGEST, arguments))


def test_secrets_are_neither_shown_nor_stored(project, server):
    west, gone = (
        server.url(f"{name}.tif?token=hunter2").replace("//", "//me:hunter2@") for name in ("west", "gone")
    )
    first = ingest_command(project, west, gone, "--bbox", bbox_of(east=(10, 20), south=(10, 20)))
    assert "Added 1 tile" in first and f"{server.url('gone.tif')} answered 404" in first
    renewed = west.replace("token=", "token=new")
    rest, again = ingest_command(project, renewed), ingest_command(project, west)
    assert "Added 2 tiles" in rest and "Already in the project: 1 file" in again
    assert "hunter2" not in first + rest + again
    stored = b"".join(file.read_bytes() for file in project.folder.rglob("*") if file.is_file())
    assert server.url("west.tif").encode() in stored and b"hunter2" not in stored


def test_a_file_and_its_url_cannot_be_in_two_events(project, server):
    ingest_command(project, server.url("west.tif"))
    assert "already in event 'storm'" in ingest_command(project, server.folder / "west.tif", event="other")


def test_a_recorded_url_is_fetched_only_when_it_is_given_again(project, server):
    west, east = server.url("west.tif"), server.folder / "east.tif"
    ingest_command(project, west)
    server.requests.clear()
    assert f"{west} is read only when it is given" in ingest_from_the_page(project, east)
    assert not server.requests
    assert "Completed or sharpened by the new imagery: 1 tile" in ingest_command(project, west, east)
    assert [project.picture(tile).valid.all() for tile in tiles_of(project)] == [True] * 4


def test_nothing_that_a_browser_can_send_fetches_a_url(project, server):
    url = server.url("west.tif")
    folder = project.folder / "uploads"
    folder.mkdir()
    source = f"<SimpleSource><SourceFilename>/vsicurl/{url}</SourceFilename></SimpleSource>"
    (folder / "vrt.tif").write_text(
        f'<VRTDataset rasterXSize="9" rasterYSize="9"><VRTRasterBand>{source}</VRTRasterBand></VRTDataset>'
    )
    overviews = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">/vsicurl/{url}</MDI></Metadata>'
    for name, inside in (("srs", f"<SRS>{url}</SRS>"), ("overviews", overviews)):
        Image.new("RGB", (50, 50)).save(folder / f"{name}.png")
        (folder / f"{name}.png.aux.xml").write_text(f"<PAMDataset>{inside}</PAMDataset>")
    (folder / "srs.pgw").write_text(f"1\n0\n0\n-1\n{WEST}\n{NORTH}\n")
    (folder / "srs.prj").write_text(url)
    with pytest.raises(DebrislabError) as caught:
        ingest_from_the_page(project, url, f"/vsicurl/{url}", folder, crs=url)
    for words in (
        "does not exist",
        "vrt.tif is not a readable",
        "refers to another file",
        "not a map coordinate",
    ):
        assert words in str(caught.value)
    project.change_settings({"server": {"imagery_folder": f"/vsicurl/{server.url('')}"}})
    assert all(label.startswith("uploads") for label in imagery_choices(project))
    assert not server.requests and not tiles_of(project)
