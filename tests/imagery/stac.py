"""STAC records, laid out as Maxar's Open Data are."""

import json
from dataclasses import astuple

from tests.imagery.rasters import bbox_of, flat, north_up, write_raster

COG = "image/tiff; application=geotiff; profile=cloud-optimized"


def save(path, record):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"stac_version": "1.0.0", "id": path.stem} | record))
    return path


def links(rel, *hrefs):
    return [{"rel": rel, "href": href, "type": "application/json"} for href in hrefs]


def asset(href, *roles, bands=(), kind=COG):
    described = {"eo:bands": [{"name": "B", "common_name": name} for name in bands]} if bands else {}
    return {"href": href, "type": kind, "roles": list(roles)} | described


def item(assets, date="2022-09-30", east=0):
    return {
        "type": "Feature",
        "bbox": astuple(bbox_of(east=(east, east + 100), south=(0, 100))),
        "properties": {"datetime": f"{date} 16:12:03Z"},
        "assets": assets,
        "links": links("root", "../../collection.json") + links("parent", "../../collection.json"),
    }


def write_maxar(folder, acquisitions):
    """Each acquisition is a name, a date, a brightness, and the metres east of each of its 100 m items."""
    for name, date, brightness, easts in acquisitions:
        items = []
        for east in easts:
            assets = {
                "ms_analytic": asset(f"./{name}-ms.tif", "data", bands=("blue", "green", "red", "nir")),
                "pan_analytic": asset(f"./{name}-pan.tif", "data", bands=["pan"]),
                "visual": asset(f"./{name}-visual.tif", "visual"),
                "data-mask": asset(f"./{name}-mask.gpkg", "data-mask", kind="application/geopackage+sqlite3"),
            }
            items.append(path := save(folder / f"16/{east}/{name}.json", item(assets, date, east)))
            picture = flat(100, 100, brightness)
            write_raster(path.with_name(f"{name}-visual.tif"), picture, north_up(east=east), driver="COG")
        extent = {"spatial": {"bbox": [json.loads(path.read_text())["bbox"] for path in items]}}
        hrefs = (f"../{path.relative_to(folder).as_posix()}" for path in items)
        record = {"type": "Collection", "extent": extent, "links": links("item", *hrefs)}
        save(folder / f"acquisitions/{name}.json", record)
    children = links(
        "child", *(f"./acquisitions/{name}.json" for name, *_ in acquisitions), "collection.json"
    )
    return save(folder / "collection.json", {"type": "Catalog", "links": children})
