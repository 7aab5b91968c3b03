"""Removing an event, a flight or some files.

Every turn leaves a sound project, and what is being removed stays listed until the last. So a removal that
was stopped is finished by asking for it again, and ingesting the files again brings their tiles back.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, fields, replace

from consensus.errors import Outdated
from db.engines.store import Session, in_chunks
from db.history.steps import get_step
from db.mending import deleting
from db.mending.contents import BeforeKey
from db.schema.snapshot import tile_hashes
from db.schema.tables import BeforeTile, Tile
from db.schema.vocabulary import StepKind
from db.tiles.records import NewTile, store_tile
from db.tiles.splits import placed_tiles
from debrislab.backup.shelf import BEFORE_REMOVAL, new_backup_path
from debrislab.backup.writing import write_backup
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Mended
from debrislab.labeling.click_grids.files import delete_grids_but
from debrislab.labeling.submitting import adopt_waiting_answers
from debrislab.maps.events.layers import layers_folder
from debrislab.mending.plans import Removal
from debrislab.mending.recording import CHANGED, Author
from debrislab.mending.recutting import Recut, recut_cells
from debrislab.mending.removal_plans import Survey, maps_folder, survey_removal
from debrislab.mending.taking_out import in_small_chunks, take_out
from debrislab.project.files import TILES, tile_file
from debrislab.project.tile_users import wait_for_tile_users
from debrislab.rounds.choosing import fill_round
from debrislab.rounds.unneeded_files import linked_pictures
from debrislab.splits.known_ground import cell_of, grid_of, likenesses
from imagery.files.atomic import remove_whole
from imagery.ingest import Cell, Grid, Location


def remove(context: JobContext, shown: Removal, author: Author) -> None:
    project = context.project
    wait_for_tile_users(project.folder, context.progress)
    survey = survey_removal(project, shown.event, shown.flight, list(shown.files))
    if survey.plan != shown:
        raise Outdated(CHANGED)
    removing = _Removing(context, survey)
    step_id = removing.begin(author)
    try:
        removing.take_out_tiles()
    finally:
        adopt_waiting_answers(project)
        fill_round(project)
    removing.delete_unused_files()
    removing.finish(step_id)


class _Removing:
    def __init__(self, context: JobContext, survey: Survey) -> None:
        self.context, self.project, self.survey, self.plan = context, context.project, survey, survey.plan
        self.began, self.done = time.time(), 0
        with self.project.store.read() as session:
            wanted = set(survey.contents.tiles)
            self.tiles = [tile for tile in placed_tiles(session, survey.event.id) if tile.id in wanted]

    def begin(self, author: Author) -> int:
        project, plan, backup = self.project, self.plan, None
        if plan.needs_backup:
            target = new_backup_path(project.folder, BEFORE_REMOVAL)
            backup = project.stored_path(
                write_backup(project.folder, project.store, target, self.context.progress).path
            )
            with self.context.recording(Mended) as facts:
                facts.backup = backup
        trained = (tile for tile in self.tiles if tile.id in self.survey.models_by_tile)
        likenesses(project, [tile.content_hash for tile in trained if not cell_of(tile)])
        self.context.progress("Removing tiles", 0, 0)
        named = {"event": plan.event, "flight": plan.flight, "files": list(plan.files.values())}
        with project.store.write() as session, self.context.recording(Mended, session) as facts:
            step = author.record(
                session,
                StepKind.REMOVE,
                plan.tiles + plan.before_tiles,
                **named,
                backup=backup,
                finished=False,
            )
            facts.steps.append(step.id)
        unreadable = [one for one in self.survey.neighbours if not one.source.can_be_read()]
        hashes = [one.source.sha256 for one in (*self.survey.leaving, *unreadable)]
        project.store.in_turns(in_chunks(hashes), deleting.mark_unfinished)
        for flight_id in plan.flight_ids:
            remove_whole(maps_folder(project, flight_id))
        return step.id

    def take_out_tiles(self) -> None:
        contents, grid = self.survey.contents, grid_of(self.survey.event)
        if not (self.plan.files and grid):
            self._in_turns(contents.tiles, contents.before, {})
            return
        self._in_turns([tile.id for tile in self.tiles if not cell_of(tile)], [], {})
        self._cut_again(grid)

    def _cut_again(self, grid: Grid) -> None:
        tile_ids = {cell: tile.id for tile in self.tiles if (cell := cell_of(tile))}
        before = {key[1:]: key for key in self.survey.contents.before}
        readable = [one for one in self.survey.neighbours if one.source.can_be_read()]
        failures: dict[Location, str] = {}
        for made in recut_cells(self.project, grid, readable, tile_ids.keys() | before.keys(), failures):
            if damaged := [one.source.sha256 for one in readable if one.source.path in failures]:
                with self.project.store.write() as session, self.context.recording(Mended, session) as facts:
                    deleting.mark_unfinished(session, damaged)
                    facts.problems = list(failures.values())
            self._in_turns(
                [tile_ids[cell] for cell in made if cell in tile_ids],
                [before[cell] for cell in made if cell in before],
                made,
            )

    def _in_turns(
        self, tile_ids: Sequence[int], before: Sequence[BeforeKey], made: dict[Cell, Recut | None]
    ) -> None:
        def tiles(session: Session, chunk: Sequence[int]) -> None:
            self._replace_tiles(session, deleting.tiles_with_ids(session, chunk), made)

        def before_tiles(session: Session, chunk: Sequence[BeforeKey]) -> None:
            self._replace_before_tiles(session, deleting.before_tiles_at(session, chunk), made)

        for some in in_chunks(tile_ids):
            self._advance(len(some))
            self.project.store.in_turns(in_small_chunks(some), tiles)
        for keys in in_chunks(before):
            self._advance(len(keys))
            self.project.store.in_turns([keys], before_tiles)

    def _advance(self, tiles: int) -> None:
        self.context.progress("Removing tiles", self.done, self.plan.tiles + self.plan.before_tiles)
        self.done += tiles

    def _replace_tiles(self, session: Session, tiles: Sequence[Tile], made: dict[Cell, Recut | None]) -> None:
        """A label belongs to its picture, so only a tile whose pixels stay the same keeps its labels."""
        leaving, successors = [], []
        for tile in tiles:
            recut = made.get(cell) if (cell := cell_of(tile)) else None
            if recut and recut.content_hash == tile.content_hash:
                tile.source_hashes, tile.cut_from = recut.source_hashes, ""
                continue
            leaving.append(tile)
            if recut:
                same = NewTile(**{field.name: getattr(tile, field.name) for field in fields(NewTile)})
                scale = (tile.event.tile_meters or 0) / recut.width
                successors.append(replace(same, **asdict(recut), cut_from="", meters_per_pixel=scale))
        take_out(session, leaving, self.survey.contents, self.survey.models_by_tile)
        for successor in successors:
            store_tile(session, successor)
        self._count(session, len(leaving) - len(successors), len(successors), len(tiles) - len(leaving))

    def _replace_before_tiles(
        self, session: Session, tiles: Sequence[BeforeTile], made: dict[Cell, Recut | None]
    ) -> None:
        recuts = [made.get((tile.cell_column, tile.cell_row)) for tile in tiles]
        for tile, recut in zip(tiles, recuts, strict=True):
            if recut is None:
                session.delete(tile)
                continue
            for column, value in (asdict(recut) | {"cut_from": ""}).items():
                setattr(tile, column, value)
        self._count(session, recuts.count(None), len(tiles) - recuts.count(None), 0)

    def _count(self, session: Session, removed: int, recut: int, unchanged: int) -> None:
        with self.context.recording(Mended, session) as facts:
            facts.removed += removed
            facts.recut += recut
            facts.unchanged += unchanged

    def delete_unused_files(self) -> None:
        """With any that an earlier removal or ingest left behind. None while a training set is in doubt."""
        project = self.project
        wait_for_tile_users(project.folder, self.context.progress)
        if (needed := linked_pictures(project)) is None:
            return
        with project.store.read() as session:
            hashes = set(tile_hashes(session))
        needed.update(map(tile_file, hashes))
        delete_grids_but(project, hashes)
        unused = [
            path
            for path in project.folder.glob(f"{TILES}/??/{'[0-9a-f]' * 64}.png")
            if tile_file(path.stem) not in needed
        ]
        for done, path in enumerate(unused):
            self.context.progress("Deleting their files", done, len(unused))
            with suppress(OSError):
                if path.stat().st_mtime < self.began:  # An import may be about to name a newer one.
                    path.unlink()

    def finish(self, step_id: int) -> None:
        plan = self.plan
        if plan.flight is None:
            remove_whole(layers_folder(self.project, self.survey.event.id))
        hashes = [one.source.sha256 for one in self.survey.leaving]
        self.project.store.in_turns(in_chunks(hashes), deleting.delete_sources)
        with self.project.store.write() as session:
            if not plan.files:
                deleting.delete_flights(session, plan.flight_ids)
            step = get_step(session, step_id)
            step.details = step.details | {"finished": True}
