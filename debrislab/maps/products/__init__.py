"""From a map's finished blocks to the files that people use (docs/map-files.md)."""

from debrislab.maps.products.facts import MapFacts, ModelScores
from debrislab.maps.products.writing import PRODUCT_FILES, SUMMARY_FILE, write_products
from debrislab.maps.products.zones import ZoneChoice, Zones, read_zones

__all__ = [
    "PRODUCT_FILES",
    "SUMMARY_FILE",
    "MapFacts",
    "ModelScores",
    "ZoneChoice",
    "Zones",
    "read_zones",
    "write_products",
]
