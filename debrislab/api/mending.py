"""Mending an ingest, as a script or notebook does it (docs/mending.md)."""

import datetime
from collections.abc import Sequence
from typing import TYPE_CHECKING

from debrislab.api.calling import PathLike, ShowProgress, as_list, public, reporting
from debrislab.jobs.facts import Mended
from debrislab.mending.carrying_out import carry_out
from debrislab.mending.flights import plan_flight_change
from debrislab.mending.plans import Plan, Removal, Side, SplitChange
from debrislab.mending.recording import Author
from debrislab.mending.removal_plans import plan_removal
from debrislab.mending.renaming import rename_event
from debrislab.mending.splitting import plan_split
from debrislab.project.opening import OpenProject

if TYPE_CHECKING:
    from pandas import DataFrame


class Mending(OpenProject):
    """The part of `Project` that mends. `undo(result.steps[0])` takes back all but a removal."""

    def flights(self) -> "DataFrame":
        """A row for each flight of each event."""
        from debrislab.api import tables

        return tables.flights(self)

    def files(self) -> "DataFrame":
        """A row for each file that was ingested."""
        from debrislab.api import tables

        return tables.files(self)

    @public
    def rename_event(self, event: str, name: str, *, flight: str | None = None) -> Mended:
        """Or one of its flights. Tiles keep their names."""
        if flight is None:
            return Mended(finished=True, steps=[rename_event(self, event, name, Author()).id])
        return self.mend(plan_flight_change(self, event, flight, name=name))

    @public
    def date_flight(
        self,
        event: str,
        date: str | datetime.date | None = None,
        *,
        flight: str | None = None,
        before: bool | None = None,
        progress: ShowProgress = None,
    ) -> Mended:
        """Corrects a flight's date ("none" for undated), and whether it shows the ground before the storm."""
        return self.mend(plan_flight_change(self, event, flight, date=date, before=before), progress=progress)

    @public
    def plan_split(self, event: str | Sequence[str], split: Side) -> SplitChange:
        """What moving whole events to "test", or to "train" (and val), would do. `mend` does it."""
        return plan_split(self, [event] if isinstance(event, str) else event, split)

    @public
    def plan_removal(
        self, event: str, *, flight: str | None = None, file: PathLike | Sequence[PathLike] | None = None
    ) -> Removal:
        """What removing an event, a flight or some files would take with it. `mend` does it."""
        files = [] if file is None else list(map(str, as_list(file)))
        return plan_removal(self, event, flight, files)

    @public
    def mend(self, plan: Plan, *, progress: ShowProgress = None) -> Mended:
        """Carries out a plan, unless its counts have changed. `backup` holds any labels that went."""
        self.reload_settings()
        with reporting(progress) as show:
            return carry_out(self, plan, Author(), show)
