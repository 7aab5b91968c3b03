"""Searches the index of a very large project. Its looks are random numbers, which cost what real ones do."""

import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sqlalchemy import select, update

from db.schema.tables import Tile
from db.tiles.survey import read_survey
from debrislab.search import index, shortlist
from debrislab.search.similar import debris_so_far, find_similar
from tests.grown_projects import grown_project

TILES, MASKS = 200_000, 3000
DINOV2_LOOKS = (4, 384)


def measure(scratch: Path) -> dict[str, float]:
    (project, _), rng = grown_project(scratch, TILES, MASKS), np.random.default_rng(0)
    with project.store.write() as session:
        ids = session.scalars(select(Tile.id)).all()
        session.execute(update(Tile), [{"id": one, "content_hash": rng.bytes(32).hex()} for one in ids])
        keys = read_survey(session).keys
    file = index.SurveyIndex(project).file
    for some in np.array_split(keys, 100):
        file.add("chance", some, rng.standard_normal((len(some), *DINOV2_LOOKS), np.float32))

    searches: dict[str, Callable[[], object]] = {
        "more_like_these": lambda: find_similar(project, debris_so_far(project)[:5], 1),
        "shortlist": lambda: shortlist.make_shortlist(project),
        "is_due": lambda: (index.is_due(project), shortlist.is_outdated(project)),
    }
    figures = {"index_mb": file.path.stat().st_size / 1e6}
    for name, search in searches.items():
        tracemalloc.start()
        search()
        figures[f"{name}_peak_mb"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        began = time.process_time()
        search()
        figures[f"{name}_cpu_seconds"] = time.process_time() - began
    return figures
