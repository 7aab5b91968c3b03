"""Names, dates and before flights, in Python and by command."""

import datetime
import io
import json

import pytest

from consensus.errors import DebrislabError
from db.schema.vocabulary import JobKind
from db.tiles.surroundings import before_around
from debrislab.project.history import list_steps
from labeling_app.wording.steps import step_in_words
from tests.jobs import add_job
from tests.labeling_app.cli.test_commands import debrislab  # noqa: F401
from tests.projects import add_team, tiles_of, vote_on_all, write_images

# ruff: noqa: F811 (the fixture is imported)


def test_a_rename_keeps_tiles_names_and_is_undone_in_order(project, area):
    project.ingest(area("a", 1, 1), event="Ain")
    project.ingest(area("b", 1, 1, 9, seed=1), event="Milton")
    names = list(project.tiles()["name"])
    (first,), (second,) = project.rename_event("ain", " ian ").steps, project.rename_event("IAN", "Ian").steps
    assert list(project.tiles()["name"]) == names and list(project.tiles()["event"]) == ["Ian", "Milton"]
    for name, message in (
        ("MILTON", "To make the two one, remove 'Ian'"),
        ("", "1 to 80"),
        ("Ian", "already"),
    ):
        with pytest.raises(DebrislabError, match=message):
            project.rename_event("Ian", name)
    with pytest.raises(DebrislabError, match="Undo the later change first"):
        project.undo(first)
    for step in (second, first):
        assert project.undo(step).step.undone_at
    assert list(project.flights()["event"]) == ["Ain", "Milton"] and list_steps(project)[0].id == second
    add_job(project, JobKind.INGEST, {"paths": [], "options": {"event": "Ain"}})
    with pytest.raises(DebrislabError, match="running"):
        project.rename_event("Ain", "Ian")


def test_an_undo_takes_back_only_its_own_part_of_a_flight(project, area):
    project.ingest(area("a", 1, 1), event="Ian")
    project.ingest(area("b", 1, 1, seed=1), event="Ian", flight="later")
    for arguments, message in (({}, "Say which"), ({"flight": "late"}, "flights are: first, later")):
        with pytest.raises(DebrislabError, match=message):
            project.date_flight("Ian", "2022-10-05", **arguments)
    with pytest.raises(DebrislabError, match="YYYY-MM-DD"):
        project.date_flight("Ian", "05/10/22", flight="later")
    with pytest.raises(DebrislabError, match="has a flight 'first'"):
        project.rename_event("Ian", "First", flight="later")
    (dated,) = project.date_flight("Ian", datetime.date(2022, 10, 5), flight="later").steps
    project.rename_event("Ian", "October", flight="later")
    assert step_in_words(list_steps(project)[1]) == "Flight later of event Ian now is dated 2022-10-05."
    project.undo(dated)
    assert (
        list(project.flights()["flight"]) == ["first", "October"] and project.flights()["date"].isna().all()
    )


def test_a_flight_becomes_a_before_flight_and_back_unless_it_has_labels(engine, project, area, tmp_path):
    project.ingest(area("old", 5, 5), event="Ian")
    project.ingest(area("storm", 5, 5, seed=1), event="Ian", flight="storm")
    columns = ["name", "split", "image", "longitude", "meters_per_pixel"]
    original = project.tiles()[columns]
    (step,) = project.date_flight("Ian", "2020-01-02", flight="first", before=True).steps
    with project.store.read() as session:
        assert len(tiles := tiles_of(project)) == 25 and all(before_around(session, tile) for tile in tiles)
    project.undo(step)
    assert project.tiles()[columns].equals(original)

    vote_on_all(project, add_team(project, 1)[0])
    with pytest.raises(DebrislabError, match="worked on 25 tiles"):
        project.date_flight("Ian", flight="first", before=True)
    project.ingest(write_images(tmp_path / "plain", 1), event="Photos")
    with pytest.raises(DebrislabError, match="plain images"):
        project.date_flight("Photos", before=True)
    project.ingest(area("held", 1, 1, seed=2), event="Held", split="test", before=True)
    with pytest.raises(DebrislabError, match="same ground as event 'Ian'"):
        project.date_flight("Held", before=False)


def test_the_commands(debrislab, project, area, monkeypatch):
    folder = project.folder
    assert "No imagery" in debrislab("event", "list", folder)
    debrislab(
        "ingest", folder, area("a", 2, 2), area("b", 2, 2, 2, seed=1), "--event", "Ain", "--split", "test"
    )
    assert "debrislab event rename" in debrislab("ingest", folder, "a.tif", "--event", "Ian", fails=True)
    assert "debrislab event remove" in debrislab(
        "ingest", folder, "a.tif", "--event", "Ain", "--tile-meters", 60, fails=True
    )
    assert "Renamed event Ain to Ian" in debrislab("event", "rename", folder, "Ain", "Ian")
    assert "is dated 2022-09-30" in debrislab("event", "date", folder, "Ian", "2022-09-30")
    assert "Moved Ian to training: 8 tiles" in debrislab("event", "split", folder, "Ian", "train", "--yes")
    assert json.loads(debrislab("event", "list", folder, "--json")) == [
        {"event": "Ian", "flight": "first", "date": "2022-09-30", "before": False, "split": "train"}
        | {"files": 2, "tiles": 8, "complete": 0}
    ]
    assert "b.tif" in debrislab("event", "list", folder, "Ian")
    vote_on_all(project, add_team(project, 1)[0])
    for typed in ("", "n\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        assert "Nothing was changed" in debrislab("event", "remove", folder, "Ian", fails=True)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    said = debrislab("event", "remove", folder, "Ian", "--file", "b.tif")
    assert "4 votes" in said and "4 tiles removed" in said and "backups/before-removal-" in said
    assert "Removed b.tif from event Ian: 4 tiles" in debrislab("history", folder)
