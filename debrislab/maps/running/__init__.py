"""Running a model over a survey, on this machine or a Dask cluster (docs/mapping.md)."""
