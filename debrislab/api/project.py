"""A project, as a script or notebook uses it."""

import datetime
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from consensus.errors import Incomplete
from db.engines.store import PostgresUrl
from debrislab.api.calling import (
    Area,
    GivenDepths,
    Names,
    PathLike,
    Paths,
    ShowProgress,
    area_text,
    as_depths,
    as_list,
    as_locations,
    as_names,
    as_path,
    as_paths,
    public,
    reporting,
)
from debrislab.api.maps import MapResult, whole_map
from debrislab.api.mending import Mending
from debrislab.api.roads import SendingRoads
from debrislab.api.totals import Checking
from debrislab.backup.checking import Report, check_project
from debrislab.backup.restoring import restore_backup
from debrislab.backup.writing import WrittenBackup, write_backup
from debrislab.ingest.options import IngestOptions, IngestResult
from debrislab.jobs import requests
from debrislab.jobs.facts import Promoted, Retrained
from debrislab.jobs.running import JobStopped, run_here
from debrislab.maps.events.choosing import flight_named, request_map
from debrislab.maps.events.copying import check_copy_target, copy_map
from debrislab.maps.events.results import EventMap
from debrislab.project.backbone import backbone_setting
from debrislab.project.database import open_store
from debrislab.project.files import require_project
from debrislab.project.history import Undone, undo_step
from debrislab.project.opening import create_project
from debrislab.search.index import IndexProgress
from debrislab.totals.depths import set_depths
from debrislab.transfer import importing
from debrislab.transfer.choosing import ExportResult
from debrislab.transfer.exporting import DATASET, export_labels
from debrislab.transfer.naming import pseudonym_key
from imagery.ingest import SeveralMoments, parse_bands, parse_date
from imagery.label_formats.legend import WHITE
from training.backbones.weights import backbone_for_published, fetch_published, fetch_weights
from training.settings import Preset

if TYPE_CHECKING:
    from pandas import DataFrame


class Project(Mending, Checking, SendingRoads):
    """A folder of tiles, people's labels and models. It can be used here while the app serves it.

    Keywords follow the options of the command of the same name (docs/commands.md). Where a bad file is left
    out and the rest go in, `Incomplete` is raised, with what was done as its `result`.
    """

    @public
    def __init__(self, folder: PathLike) -> None:
        """Opens a project, after backing up and upgrading one of an older version."""
        super().__init__(as_path(folder))

    @classmethod
    @public
    def create(
        cls,
        folder: PathLike,
        *,
        annotators_per_tile: int = 3,
        backbone: PathLike = "clipseg",
        database: str | None = None,
    ) -> Self:
        """Makes a project in a new or empty folder. `database` is the URL of an empty PostgreSQL database."""
        changes: dict[str, dict[str, Any]] = {
            "labeling": {"annotators_per_tile": annotators_per_tile},
            "training": {"backbone": backbone_setting(str(backbone))},
        }
        create_project(as_path(folder), changes, _postgres(database)).store.close()
        return cls(folder)

    @classmethod
    @public
    def restore(
        cls, file: PathLike, folder: PathLike, *, database: str | None = None, progress: ShowProgress = None
    ) -> Self:
        """Makes a project of a backup, in a new or empty folder."""
        with reporting(progress) as show:
            restore_backup(as_path(file), as_path(folder), _postgres(database), show)
        return cls(folder)

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of the database, as Windows needs before the folder is moved."""
        self.store.close()

    def _up_to_date(self) -> Self:
        """A notebook holds a project for hours, in which a lead may change its settings in the app."""
        self.reload_settings()
        return self

    @public
    def ingest(
        self,
        paths: Paths,
        *,
        event: str,
        split: Literal["test"] | None = None,
        tile_meters: float | None = None,
        gsd: float | None = None,
        crs: str | None = None,
        bbox: Area | None = None,
        flight: str | None = None,
        date: str | datetime.date | None = None,
        before: bool = False,
        one_flight: bool = False,
        bands: str | Sequence[int] | None = None,
        progress: ShowProgress = None,
    ) -> IngestResult:
        """Cuts image files, folders of them or URLs into tiles (docs/imagery.md).

        Files that show the same ground at different moments are not merged: nothing is stored, and
        `SeveralMoments` gives the choices among `flight`, `date`, `before` and `one_flight`.
        """
        locations = as_locations(paths)
        request = requests.Ingest(
            paths=[str(location) for location in locations if isinstance(location, Path)],
            typed=[location for location in locations if not isinstance(location, Path)],
            options=IngestOptions(
                event,
                split == "test",
                tile_meters,
                gsd,
                crs,
                area_text(bbox),
                flight=flight,
                before=before,
                date=None if date is None else parse_date(date).isoformat(),
                one_flight=one_flight,
                bands=None if bands is None else ",".join(map(str, parse_bands(bands))),
            ),
        )
        with reporting(progress) as show:
            try:
                return run_here(self._up_to_date(), request, show).result
            except JobStopped as stopped:
                if isinstance(stopped.__cause__, SeveralMoments):
                    raise stopped.__cause__ from None
                raise

    @public
    def import_labels(
        self,
        paths: Paths,
        *,
        annotator: str | None = None,
        format: str = "masks",
        as_consensus: bool = False,
        dry_run: bool = False,
        map: Mapping[Any, str] | None = None,
        white_is: Literal["low", "high", "no-data"] | None = None,
        person: Mapping[str, str] | None = None,
        event: str | None = None,
        flight: str | None = None,
        class_field: str | None = None,
        ignore_folders: bool = False,
        confirm_empty: bool = False,
        progress: ShowProgress = None,
    ) -> importing.ImportResult:
        """Takes in labels made elsewhere (docs/labels.md). `undo(result.step)` takes them out again.

        `map` says what a name, colour or value in the files is, as in `{"rubble": "high"}`, and `person` who
        someone in them is here. A dry run changes nothing, and lists the `problems` in place of raising.
        """
        classes = {str(name): meaning for name, meaning in (map or {}).items()}
        classes |= {WHITE: white_is} if white_is else {}
        options = importing.ImportOptions(
            annotator,
            format,
            as_consensus,
            classes,
            dict(person or {}),
            event,
            class_field,
            dry_run,
            flight,
            ignore_folders,
            confirm_empty,
        )
        with reporting(progress) as show:
            files = [as_path(path) for path in as_list(paths)]
            result = importing.import_labels(self._up_to_date(), files, options, show)
        if result.problems and not dry_run:
            raise Incomplete("\n".join(result.problems), result)
        return result

    @public
    def undo(self, step: int) -> Undone:
        """Takes back a step of the history, such as an import. What was done since stays."""
        return undo_step(self._up_to_date(), step)

    @public
    def export(
        self,
        out: PathLike,
        *,
        rule: str | None = None,
        include_held: bool = False,
        format: str = DATASET,
        names: bool = False,
        unlabelled: bool = False,
        blank: bool = False,
        progress: ShowProgress = None,
    ) -> ExportResult:
        """Writes the complete tiles to a new folder or .zip, as a dataset or in another tool's format.

        People appear under pseudonyms, unless `names`. With `unlabelled` it writes the tiles that wait for
        answers, for CVAT or Label Studio: with their pre-labels, unless `blank`.
        """
        with reporting(progress) as show:
            return export_labels(
                self._up_to_date(),
                as_path(out),
                format,
                rule=rule,
                include_held=include_held,
                names=names,
                unlabelled=unlabelled,
                blank=blank,
                progress=show,
            )

    @public
    def pseudonyms(self) -> dict[str, str]:
        """The key to exports: each person's name, by their pseudonym."""
        return pseudonym_key(self._up_to_date())

    @public
    def retrain(
        self, *, resume: bool = False, preset: Preset | None = None, progress: ShowProgress = None
    ) -> Retrained:
        """Ends the round: trains on the complete tiles, then chooses and pre-labels the next one."""
        with reporting(progress) as show:
            return run_here(self._up_to_date(), requests.Retrain(resume=resume, preset=preset), show)

    @public
    def index(self, *, progress: ShowProgress = None) -> IndexProgress:
        """Indexes every tile that is not yet, so that rounds are chosen from all of them (docs/rounds.md)."""
        from debrislab.search.indexing import index_everything

        with reporting(progress) as show:
            return index_everything(self._up_to_date(), show)

    @public
    def import_model(self, file: PathLike | None = None, *, progress: ShowProgress = None) -> Promoted:
        """Makes the paper's published model the current one, from its checkpoint or else from the hub."""
        with reporting(progress) as show:
            if file is None:  # Ahead of the job, which keeps leads from their other models.
                fetch_published(show)
                fetch_weights(backbone_for_published(self.settings.training.backbone), progress=show)
            request = requests.ImportModel(file=None if file is None else str(as_path(file).resolve()))
            return run_here(self._up_to_date(), request, show)

    @public
    def map_event(
        self,
        event: str,
        *,
        flight: str | None = None,
        model: int | None = None,
        zones: Paths | None = None,
        zones_layer: Names | None = None,
        drop_zones: Names | None = None,
        hit_area: float | None = None,
        roads: PathLike | None = None,
        roads_layer: str | None = None,
        drop_roads: bool = False,
        since: str | None = None,
        depth: GivenDepths | None = None,
        out: PathLike | None = None,
        progress: ShowProgress = None,
    ) -> MapResult:
        """Maps an event as the Map page does: people's labels where there are any, and the model's elsewhere.

        `flight` is needed where the event has several.
        `model` is a number from `models()`; by default the current model, or else the newest. `zones` join
        the event's own, so that later maps are totalled by them too, and `drop_zones` names files to remove.
        `roads` replace the event's own. `since` names an earlier flight to say what changed since.
        The event keeps a `depth` too. The map stays in the project; `out` gets a copy of its files.
        """
        if out is not None:
            check_copy_target(as_path(out))
        if depth is not None:
            set_depths(self, flight_named(self, event, flight).event_id, as_depths(depth))
        request = request_map(
            self._up_to_date(),
            event,
            flight,
            model,
            as_paths(zones),
            as_names(zones_layer),
            as_names(drop_zones),
            hit_area,
            roads=None if roads is None else as_path(roads),
            roads_layer=roads_layer,
            drop_roads=drop_roads,
            since=since,
        )
        with reporting(progress) as show:
            facts = run_here(self, request, show)
        made = EventMap(self, request.flight_id, request.model_id)
        return whole_map(made.folder if out is None else copy_map(made, as_path(out)), tuple(facts.problems))

    def tiles(self) -> "DataFrame":
        """A row for each tile, with its `state` and the path of its `image`."""
        from debrislab.api import tables

        return tables.tiles(self._up_to_date())

    def annotations(self) -> "DataFrame":
        """A row for each person's latest vote or mask on each tile."""
        from debrislab.api import tables

        return tables.annotations(self)

    def agreement(self) -> "DataFrame":
        """Krippendorff's alpha of the team's votes and masks, then the Dice between each two painters."""
        from debrislab.api import tables

        return tables.agreement(self._up_to_date())

    def status(self) -> "DataFrame":
        """Tiles by state, in the project and in the open round. Its `attrs` are those of `status --json`."""
        from debrislab.api import tables

        return tables.status(self._up_to_date())

    def models(self) -> "DataFrame":
        """A row for each model, the newest first. `load_model` takes its `folder`."""
        from debrislab.api import tables

        return tables.models(self)


@public
def back_up(project: Project | PathLike, file: PathLike, *, progress: ShowProgress = None) -> WrittenBackup:
    """Saves a project in one new zip file, also while people label (docs/backups.md)."""
    require_project(folder := _folder_of(project))
    # Not as a job, nor through `Project`: both write to the project, whose disk may be full.
    with closing(open_store(folder)) as store, reporting(progress) as show:
        written = write_backup(folder, store, as_path(file), show)
    written.require_complete()
    return written


@public
def check(project: Project | PathLike, *, progress: ShowProgress = None) -> Report:
    """Finds what is missing or altered in a project. Give its folder if it no longer opens."""
    with reporting(progress) as show:
        return check_project(_folder_of(project), show)


def _folder_of(project: Project | PathLike) -> Path:
    return project.folder if isinstance(project, Project) else as_path(project)


def _postgres(url: str | None) -> PostgresUrl | None:
    return None if url is None else PostgresUrl(url)
