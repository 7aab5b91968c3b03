"""Which file of a delivery is its picture, and which bands are its colours."""

import numpy as np
import pytest
import rasterio

from consensus.errors import DebrislabError
from imagery.ingest import open_source, open_sources, parse_bands
from tests.imagery.rasters import cell, flat, ingest, north_up, planes, texture, write_raster


def taken(*paths, **options):
    notes = []
    sources, problems = open_sources(paths, note=notes.append, **options)
    assert not problems
    return sorted(source.path.stem for source in sources), " ".join(notes)


def grey(path, side=100, meters=0.5, east=0, kind=np.uint8):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_raster(path, texture(side, side, east, bands=1).astype(kind), north_up(meters, east))


def test_heights_beside_colour_are_passed_over(tmp_path):
    colour = write_raster(tmp_path / "odm_orthophoto.tif", texture(50, 50))
    for name in ("dsm", "dtm"):
        grey(tmp_path / f"odm_dem/{name}.tif", 200, kind=np.float32)
    names, note = taken(tmp_path)
    assert names == ["odm_orthophoto"] and "dsm.tif" in note and "dtm.tif" in note
    assert np.array_equal(planes(ingest(tmp_path)[cell()]), texture(50, 50))
    assert taken(tmp_path / "odm_dem", earlier=[open_source(colour)])[0] == []


def test_a_finer_grey_band_goes_with_all_its_sheets_and_a_grey_neighbour_stays(tmp_path):
    write_raster(tmp_path / "colour.tif", texture(50, 50))
    grey(tmp_path / "nir_1.tif")
    grey(tmp_path / "nir_2.tif", east=50)
    grey(tmp_path / "neighbour.tif", east=46)
    assert taken(tmp_path)[0] == ["colour", "neighbour"]
    assert taken(*tmp_path.glob("nir*")) == (["nir_1", "nir_2"], "")


def test_colour_outranks_no_grey_of_another_date_and_nothing_if_it_is_too_coarse(tmp_path):
    after = grey(tmp_path / "20220930.tif")
    assert len(taken(after, write_raster(tmp_path / "20220101.tif", texture(50, 50)))[0]) == 2
    assert len(taken(after, write_raster(tmp_path / "coarse.tif", texture(50, 50), north_up(10)))[0]) == 2


def test_of_maxars_files_the_best_is_taken(tmp_path):
    def part(name):
        return tmp_path / f"10300100DB06A700-{name}.tif"

    write_raster(part("visual"), texture(100, 100), north_up(0.5))
    write_raster(part("ms"), texture(50, 50, bands=8).astype(np.uint16), north_up(2))
    grey(part("pan"), kind=np.uint16)
    grey(part("clouds"), 200, 0.25)
    grey(part("ms-saturation"))
    for best in ("visual", "ms", "pan"):
        assert taken(tmp_path)[0] == [part(best).stem]
        assert best != "ms" or open_source(part(best)).bands.colours == (5, 3, 2)
        part(best).unlink()


def red_ground(path, descriptions=(), kind=np.uint8, bands=4):
    """Stored as blue, green, red and near-infrared."""
    values = np.concatenate([flat(50, 50, level)[:1] for level in (40, 90, 220, 150)[:bands]])
    write_raster(path, values.astype(kind))
    with rasterio.open(path, "r+") as file:
        for band, description in enumerate(descriptions, 1):
            file.set_band_description(band, description)
    return path


def is_red(path, **options):
    red, green, blue = planes(ingest(path, **options)[cell()])[:, 0, 0]
    return red > green > blue


@pytest.mark.parametrize(
    ("descriptions", "kind"),
    [
        (("blue", "green", "red", "nir"), np.uint16),
        (("Band 1 (Blue)", "B2_Green", "Red 668 nm", "Red edge"), np.uint16),
        (("B", "G", "R"), np.uint8),
    ],
)
def test_described_bands(tmp_path, descriptions, kind):
    assert is_red(red_ground(tmp_path / "a.tif", descriptions, kind, len(descriptions)))


def test_colours_in_a_sidecar(tmp_path):
    path = red_ground(tmp_path / "a.tif", kind=np.uint16)
    assert not is_red(path)
    bands = (
        f'<PAMRasterBand band="{band}"><ColorInterp>{colour}</ColorInterp></PAMRasterBand>'
        for band, colour in enumerate(("Blue", "Green", "Red"), 1)
    )
    (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset>{''.join(bands)}</PAMDataset>")
    assert is_red(path)


def test_given_bands_outrank_the_files_own(tmp_path):
    path = red_ground(tmp_path / "a.tif", ("red", "green", "blue"))
    assert is_red(path, bands=parse_bands("3, 2, 1")) and not is_red(path)
    assert ingest(path, bands=(4, 3, 2))[cell()].picture.pixels[0, 0].tolist() == [150, 220, 90]
    with pytest.raises(DebrislabError, match="only 4 bands"):
        ingest(path, bands=(5, 3, 2))
    for wrong in ("", "3,2", "0,1,2", "R,G,B", (1, 2, 3, 4), "1,2,-3"):
        with pytest.raises(DebrislabError, match="--bands"):
            parse_bands(wrong)
