"""All of mapping.

`running` scores imagery into the blocks of `raster`, `products` turns those into polygons, totals and a
report, and `events` does all that for an event of a project.
"""
