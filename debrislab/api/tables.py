"""A project's tables, as DataFrames. Only asking for one loads pandas."""

from collections.abc import Iterable, Sequence
from enum import Enum

import pandas

from db.schema.vocabulary import TileState
from db.statistics.listings import answer_rows, tile_rows
from debrislab.mending.listing import list_files, summarise_flights
from debrislab.project.opening import OpenProject
from debrislab.project.positives import count_positives
from debrislab.project.status import project_models, project_status
from debrislab.rounds.held_out_scores import scores_on_test
from debrislab.team.report import team_report


def tiles(project: OpenProject) -> pandas.DataFrame:
    with project.store.read() as session:
        rows = tile_rows(session)
        table = _frame(rows.keys(), rows)
    table["image"] = [str(project.tile_path(content_hash)) for content_hash in table.pop("content_hash")]
    # Until then it would only say that someone suspects debris.
    table["positive"] = table["positive"].astype("boolean").where(table["state"] == TileState.COMPLETE.value)
    table["date"] = pandas.to_datetime(table["date"])
    return table.astype({"round": "Int64", "longitude": float, "latitude": float, "meters_per_pixel": float})


def annotations(project: OpenProject) -> pandas.DataFrame:
    with project.store.read() as session:
        rows = answer_rows(session)
        table = _frame(rows.keys(), rows)
    return table.astype({"seconds": float}).assign(time=pandas.to_datetime(table["time"], unit="s", utc=True))


def agreement(project: OpenProject) -> pandas.DataFrame:
    report = team_report(project)
    names = report.names
    pairs = (("dice", names[a], names[b], pair.tiles, pair.dice) for (a, b), pair in report.pairs.items())
    team = [
        ("vote_alpha", None, None, None, report.vote_alpha),
        ("mask_alpha", None, None, None, report.mask_alpha),
    ]
    table = _frame(("measure", "annotator", "other", "tiles", "value"), [*team, *pairs])
    return table.astype({"tiles": "Int64", "value": float})


def status(project: OpenProject) -> pandas.DataFrame:
    now = project_status(project)
    rows = [(state, now.count(state=state), now.count(state=state, round=now.round)) for state in TileState]
    table = _frame(("state", "tiles", "in_round"), rows).set_index("state")
    table.attrs = now.as_json() | {"positive": count_positives(project)}
    return table


def models(project: OpenProject) -> pandas.DataFrame:
    listed = project_models(project)
    tested = {key: score.dice for key, score in scores_on_test(project, [one.id for one in listed]).items()}
    rows = [
        (
            one.id,
            one.round_id,
            tested.get(one.id),
            one.val_dice,
            one.is_current,
            str(project.folder / one.folder),
        )
        for one in listed
    ]
    table = _frame(("model", "round", "test_dice", "val_dice", "current", "folder"), rows)
    return table.astype({"test_dice": float, "val_dice": float})


def flights(project: OpenProject) -> pandas.DataFrame:
    columns = ["event", "flight", "date", "before", "split", "files", "tiles", "complete"]
    table = pandas.DataFrame([one.as_row() for one in summarise_flights(project)], columns=columns)
    return table.assign(date=pandas.to_datetime(table["date"]))


def files(project: OpenProject) -> pandas.DataFrame:
    rows = (
        (file.flight.event.name, file.flight.name, file.path, file.sha256) for file in list_files(project)
    )
    return _frame(("event", "flight", "file", "sha256"), rows)


def _frame(columns: Iterable[str], rows: Iterable[Sequence[object]]) -> pandas.DataFrame:
    plain = [[cell.value if isinstance(cell, Enum) else cell for cell in row] for row in rows]
    return pandas.DataFrame(plain, columns=list(columns))
