"""Uploaded files that no event was cut from, such as the wrong ones."""

from collections.abc import Collection
from pathlib import Path

from consensus.errors import Outdated
from db.tiles.events import list_sources
from debrislab.ingest.imagery_folder import ImageryUpload
from debrislab.jobs.control import require_no_ingest
from debrislab.project.opening import OpenProject
from imagery.ingest import SIDECAR_SUFFIXES


def unused_uploads(project: OpenProject) -> list[Path]:
    """Neither a source, nor an archive that holds one, nor a sidecar of one."""
    with project.store.read() as session:
        sources = [Path(source.path) for source in list_sources(session)]
    used = {part for path in sources for part in (path, *path.parents)}
    stems = {path.with_suffix("") for path in sources} | set(sources)

    def is_used(path: Path) -> bool:
        is_sidecar = path.name.lower().endswith(SIDECAR_SUFFIXES)
        return path in used or (
            is_sidecar and bool({path.with_suffix(""), path.with_suffix("").with_suffix("")} & stems)
        )

    uploaded = (
        path
        for path in project.folder.glob(f"{ImageryUpload.ROOT}/????-??-??-????????/[!.]*")
        if path.is_file()
    )
    return sorted(path for path in uploaded if not is_used(Path(project.stored_path(path))))


def delete_uploads(project: OpenProject, paths: Collection[Path]) -> None:
    require_no_ingest(project)
    unused = set(unused_uploads(project))
    if used := [path.name for path in paths if path.exists() and path not in unused]:
        raise Outdated(f"Nothing was deleted: an event has been cut from {', '.join(used)} meanwhile.")
    for batch in {path.parent.name for path in paths}:
        ImageryUpload(project, batch).drop(path for path in paths if path.parent.name == batch)
