"""A scene's streets, and the blocks between them, as the GeoJSON files that a county would hand over."""

import json
from collections.abc import Mapping

import shapely
from rasterio.warp import transform_geom

from imagery.scene.generate import Scene

LEAST_BLOCK_M2 = 1000
"""The scene's edge cuts slivers off some."""


def streets_geojson(scene: Scene) -> bytes:
    return _geojson(scene, {name: line & scene.ground for name, line in scene.streets.items()})


def blocks_geojson(scene: Scene) -> bytes:
    """Numbered from north to south."""
    edges = shapely.union_all([scene.ground.boundary, *scene.streets.values()])
    blocks = [
        block
        for block in shapely.get_parts(shapely.polygonize([edges]))
        if block.area >= LEAST_BLOCK_M2 and scene.ground.contains(block.representative_point())
    ]
    blocks.sort(key=lambda block: -block.centroid.y)
    return _geojson(scene, {f"Block {number}": block for number, block in enumerate(blocks, 1)})


def _geojson(scene: Scene, shapes: Mapping[str, shapely.Geometry]) -> bytes:
    in_degrees = transform_geom(f"EPSG:{scene.epsg}", "EPSG:4326", list(shapes.values()))
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": geometry}
        for name, geometry in zip(shapes, in_degrees, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()
