"""A small project with some of everything that a backup has to hold."""

from db.models import catalogue
from db.queue.drafts import store_draft
from db.review import examples
from db.schema.tables import Base
from db.schema.vocabulary import Role, Stage
from debrislab.backup.checksums import record_checksums
from tests.projects import add_person, add_team, answer_tile, box, give_model, make_project, order


def worked_project(folder):
    """Tile 1 is agreed, 2 negative, 3 settled by a lead, and 4 has a draft."""
    project = make_project(folder, tiles=4, annotators=2)
    first, second = add_team(project, 2)
    lead = add_person(project, "Zoë O'Lead", Role.LEAD)
    give_model(project, box())
    answer_tile(project, 1, {first: box(), second: box(1, 1)}, seconds=0.1 + 0.2)
    answer_tile(project, 2, {first: False, second: False})
    answer_tile(project, 3, {first: box(value=2), second: box(20, 20)})
    assert order(project, lead, 3, "consensus") is None
    with project.store.write() as session:
        store_draft(session, first.id, 4, Stage.MASK, box(5, 5))
        examples.set_example(session, 1, "A pile 🌀")
        model = catalogue.get_model(session, 1)
        model.folder, model.dataset_folder = "models/one", "datasets/one"
    for name in (
        "models/one/decoder.safetensors",
        "datasets/one/masks/é 1.png",
        "zones/event-1/wards.geojson",
    ):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(name)
    record_checksums(folder / "models/one")
    record_checksums(folder / "datasets/one")
    return project


def files_of(folder, *tops):
    paths = (path for top in tops or ["."] for path in (folder / top).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def rows_of(project):
    """All but the tallies, where a count of 0 may or may not have a row."""
    with project.store.read() as session:
        tables = (table for table in Base.metadata.sorted_tables if not table.name.endswith("_tally"))
        return {t.name: session.execute(t.select().order_by(*t.primary_key)).all() for t in tables}
