"""Imagery as it is delivered, from the command's arguments to tiles and maps."""

import json
import time
from dataclasses import asdict

import pytest
import rasterio.shutil

import debrislab
from consensus.errors import DebrislabError, Incomplete
from db.schema.vocabulary import JobKind
from debrislab.ingest.imagery_folder import imagery_choices
from debrislab.ingest.options import IngestOptions
from debrislab.maps.running.run import MAPPING
from imagery.ingest import SeveralMoments
from tests.event_maps import add_model, map_event, tiny_model
from tests.imagery.archives import files_of, pack
from tests.imagery.range_server import serving
from tests.imagery.rasters import bbox_of, flat, north_up, texture, write_raster
from tests.imagery.stac import asset, item, save, write_maxar
from tests.imagery.test_ingest_masks import write_masked
from tests.jobs import add_job, run_job
from tests.projects import make_project, tiles_of


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), tile_meters=50)


@pytest.fixture
def project(tmp_path):
    with debrislab.Project(make_project(tmp_path / "project", tiles=0).folder) as project:
        yield project


def test_an_archive_is_read_again_for_border_cells_and_for_the_map(project, model, tmp_path):
    west = write_raster(tmp_path / "west.tif", texture(50, 120)).read_bytes()
    archive = pack(project.folder / "imagery/flight.tgz", {"2022-09-30/west.tif": west})
    assert project.ingest(archive, event="storm").added == 2
    assert project.ingest(tmp_path / "west.tif", event="storm").known_files == 1
    project.close()
    with debrislab.Project(project.folder.rename(tmp_path / "moved")) as moved:
        east = write_raster(tmp_path / "east.tif", texture(50, 80, seed=1), north_up(east=120))
        assert moved.ingest(east, event="storm").added == 2
        assert [moved.picture(tile).valid.all() for tile in tiles_of(moved)] == [True] * 4
        add_model(moved, model)
        summary = map_event(moved).summary()
        assert summary["sources"] == ["east.tif", "west.tif"] and "west.tif" not in str(summary["notes"])
        assert summary["mapped_m2"] == pytest.approx(10_000, rel=0.01)
        (moved.folder / "imagery/flight.tgz").unlink()
        assert "west.tif is no longer" in str(map_event(moved).summary()["notes"])


def test_the_folders_of_an_archive_and_the_items_of_a_catalog_date_their_files(model, tmp_path):
    catalog = write_maxar(
        tmp_path / "stac", [("pre", "2022-03-01", 60, [0]), ("post", "2022-09-30", 200, [0])]
    )
    files = files_of(tmp_path / "stac/16/0")
    dated = {"2022-03-01/a.tif": files["pre-visual.tif"], "2022-09-30/a.tif": files["post-visual.tif"]}
    for given in (catalog, pack(tmp_path / "both.zip", dated)):
        out = tmp_path / f"map of {given.stem}"
        with pytest.raises(SeveralMoments, match=r"(?s)2022-03-01.*2022-09-30"):
            debrislab.make_map(model, given, out)
        assert len(debrislab.make_map(model, given, out, date="2022-09-30").summary["sources"]) == 1


def test_a_masked_gap_is_not_mapped_also_if_the_mask_comes_late(model, tmp_path):
    image, mask = write_masked(tmp_path / "ortho.tif"), tmp_path / "ortho.tif.msk"
    aside = mask.rename(tmp_path / "aside")
    for square_meters in (10_000, 8400):
        made = debrislab.make_map(model, image, tmp_path / "map")
        assert made.summary["mapped_m2"] == pytest.approx(square_meters, rel=0.002)
        mask.write_bytes(aside.read_bytes())


def test_a_late_mask_corrects_tiles_that_nobody_has_opened(project, tmp_path):
    image, mask = write_masked(tmp_path / "ortho.tif"), tmp_path / "ortho.tif.msk"
    aside = mask.rename(tmp_path / "aside")
    project.ingest(image, event="storm")
    aside.rename(mask)
    project.ingest([image, mask], event="storm")
    assert sum(project.picture(tile).valid.sum() for tile in tiles_of(project)) / 16 == 8400


def test_a_list_is_ingested_and_its_secrets_and_folders_are_kept_nowhere(project, model, tmp_path):
    write_maxar(tmp_path / "served", [("post", "2022-09-30", 200, [0, 100])])
    with serving(tmp_path / "served") as server:
        urls = [server.url(f"16/{east}/post-visual.tif?token=hunter2") for east in (0, 100, 404)]
        (listed := tmp_path / "urls.txt").write_text("\n".join([*urls, str(tmp_path / "private/gone.tif")]))
        with pytest.raises(DebrislabError, match="answered 404"):
            project.ingest(listed, event="storm")
        with pytest.raises(Incomplete):
            debrislab.make_map(model, listed, tmp_path / "map", bbox=str(bbox_of((10, 20), (10, 20))))
    assert len(tiles_of(project)) == 8
    assert not any(b"hunter2" in content for content in files_of(project.folder).values())
    failures = json.loads((tmp_path / "map/summary.json").read_text())["failures"]
    assert sorted(failure.split()[0] for failure in failures) == ["gone.tif", "post-visual.tif"]


def test_nothing_in_the_browsers_folders_leads_to_another_file_or_address(project, tmp_path):
    private = write_raster(tmp_path / "private.tif", flat(50, 50, 9), driver="COG")
    (folder := tmp_path / "files").mkdir()
    with serving(tmp_path) as server:
        for name, target in {"local": str(private), "remote": server.url("private.tif")}.items():
            save(folder / f"{name}.json", item({"visual": asset(target)}))
            (folder / f"{name}.txt").write_text(target)
            rasterio.shutil.copy(private, vrt := folder / f"{name}.vrt", driver="VRT")
            source = target.replace("http", "/vsicurl/http")
            vrt.write_text(vrt.read_text().replace(str(private), source))
            assert source in vrt.read_text()
            image = write_raster(folder / f"{name}.tif", flat(50, 50, 200))
            for suffix in (".msk", ".ovr", ".aux"):
                (folder / f"{image.name}{suffix}").write_text(vrt.read_text())
        root = folder.rename(project.folder / "uploads")
        for kind in ("a.zip", "a.tar"):
            pack(project.folder / "imagery" / kind, files_of(root))
        choices = imagery_choices(project)
        assert {path.suffix for path in choices.values()} == {"", ".tif", ".zip", ".tar"}
        paths = [*choices.values(), *root.iterdir(), project.folder / "imagery/a.zip/remote.txt"]
        arguments = {"paths": list(map(str, paths)), "options": asdict(IngestOptions("storm"))}
        with pytest.raises(DebrislabError) as caught:
            run_job(project, add_job(project, JobKind.INGEST, arguments))
    assert str(caught.value).count("has a mask") == 6 and not server.requests and not tiles_of(project)


def test_a_map_that_waits_for_a_server_can_be_interrupted(model, tmp_path):
    write_raster(tmp_path / "a.tif", texture(300, 300), driver="COG", compress="none")

    def progress(step, done, total):
        if step == MAPPING:
            server.fault, server.error_headers = lambda start: 429, {"Retry-After": "200"}
        if step.startswith("Waiting for 127.0.0.1"):
            raise KeyboardInterrupt

    began = time.monotonic()
    with serving(tmp_path) as server, pytest.raises(KeyboardInterrupt):
        debrislab.make_map(model, server.url("a.tif"), tmp_path / "map", progress=progress)
    assert time.monotonic() - began < 100
