"""Small real projects for tests."""

import uuid

import numpy as np
from PIL import Image
from sqlalchemy import update

from consensus.runs import to_runs
from db.history.sweeps import catch_up
from db.models import catalogue
from db.models.predictions import store_prediction
from db.people import accounts
from db.queue import annotations
from db.review.answers import tile_answers
from db.schema.packing import unpack
from db.schema.tables import Model, Tile
from db.schema.vocabulary import Role, Split, Stage, TileState
from db.tiles.records import get_tile, list_tiles
from debrislab.ingest.ingesting import ingest
from debrislab.ingest.options import IngestOptions
from debrislab.labeling.revisions import LONGEST_LINE, OwnWork, Seen
from debrislab.labeling.submitting import Painting, Vote, submit
from debrislab.labeling.tasks import claim_tasks
from debrislab.project.opening import create_project
from debrislab.review.merging import Merger
from debrislab.review.settling import Order, carry_out, plan_finishing
from imagery.scene import generate_scene
from tests.templates import Template


def write_images(folder, count, size=32, seed=0):
    """Plain noise images named t00, t01, ..."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for number in range(count):
        Image.fromarray(rng.integers(40, 216, (size, size, 3), dtype=np.uint8)).save(
            folder / f"t{number:02d}.png"
        )
    return folder


def make_project(folder, tiles=4, size=32, annotators=3, **settings):
    """A project of plain noise tiles. `settings` are tables of debrislab.toml."""
    labeling = {"annotators_per_tile": annotators, **settings.pop("labeling", {})}
    create = Template.current.copy if Template.current else create_project  # Benchmarks have no template.
    project = create(folder, {"labeling": labeling, **settings})
    if tiles:
        add_imagery(project, write_images(folder / "imagery", tiles, size))
    return project


def add_imagery(project, path, event="storm", **options):
    result = ingest(project, [path], IngestOptions(event, **options))
    assert not result.problems
    return result


def add_scene(project, **scene_options):
    """Ingests a generated georeferenced scene, and returns it."""
    path = project.folder / "imagery" / "scene.tif"
    scene = generate_scene(path, **scene_options)
    add_imagery(project, path)
    return scene


def add_person(project, name, role=Role.ANNOTATOR):
    with project.store.write() as session:
        return accounts.add_user(session, name, role)


def add_team(project, count=3):
    return [add_person(project, f"Annotator {number + 1}") for number in range(count)]


def tiles_of(project, *states):
    with project.store.read() as session:
        return list_tiles(session, states or tuple(TileState))


def tile_now(project, tile_id):
    with project.store.read() as session:
        return get_tile(session, tile_id)


def basis_of(project, tile_id):
    with project.store.read() as session:
        return Merger(project, session).basis(
            tile_id, tile_answers(session, get_tile(session, tile_id)).basis
        )


def stored_masks(project, tile_id):
    """Each painter's latest mask, by name."""
    with project.store.read() as session:
        answers = tile_answers(session, get_tile(session, tile_id))
        return {answer.user.name: unpack(answer.mask, answers.tile) for answer in answers.masks}


def claim(project, user, stage, count=1, have=()):
    return [task.tile.id for task in claim_tasks(project, user, Stage(stage), count, have)]


def view_of(project, user, tile_id, stage):
    """What a person sees of their own work when they open the tile now. An answer names it as `based_on`."""
    with project.store.read() as session:
        return OwnWork(session, user.id, get_tile(session, tile_id), Stage(stage)).seen()


def vote(project, user, tile_id, positive, seconds=2, based_on=None):
    """From an up-to-date view, unless `based_on` is another. Returns the view with this answer in it."""
    return _answer(project, user, tile_id, based_on, Vote, kind="vote", positive=positive, seconds=seconds)


def paint(project, user, tile_id, mask, seconds=30, based_on=None):
    """As `vote`."""
    return _answer(
        project, user, tile_id, based_on, Painting, kind="mask", runs=to_runs(mask), seconds=seconds
    )


def _answer(project, user, tile_id, based_on, shape, **fields):
    seen = based_on or view_of(project, user, tile_id, fields["kind"])
    answer = shape(id=uuid.uuid4().hex, tile=tile_id, based_on=seen, **fields)
    submit(project, user, [answer])
    return Seen(revisions=[*seen.revisions, answer.id][-LONGEST_LINE:], vote=seen.vote)


def vote_on_all(project, user, is_positive=lambda tile_id: True):
    while tile_ids := claim(project, user, "vote", 48):
        for tile_id in tile_ids:
            vote(project, user, tile_id, is_positive(tile_id))


def paint_all(project, user, mask_for):
    """`mask_for` takes a tile."""
    while tasks := claim_tasks(project, user, Stage.MASK, 8):
        for task in tasks:
            paint(project, user, task.tile.id, mask_for(task.tile))


def box(top=0, left=0, side=10, value=1, size=32):
    mask = np.zeros((size, size), np.uint8)
    mask[top : top + side, left : left + side] = value
    return mask


def answer_tile(project, tile_id, answers, seconds=30):
    """Stores votes and masks, by user, without going through the queue."""
    with project.store.write() as session:
        for user, answer in answers.items():
            add = annotations.add_vote if isinstance(answer, bool) else annotations.add_mask
            add(session, get_tile(session, tile_id), user.id, answer, seconds)


def order(project, lead, tile_id, action, **details):
    """A lead's action on the tile as it is now. Returns why it was refused, or None."""
    asked = Order(tile=tile_id, basis=basis_of(project, tile_id), action=action, **details)
    return carry_out(project, lead, [asked]).refused.get(tile_id)


def finish_unfinished(project, lead):
    return len(carry_out(project, lead, plan_finishing(project).orders).done)


def give_model(project, mask, sure=None):
    """Makes a current model that says `mask` of every tile, all of them train tiles."""
    with project.store.write() as session:
        session.execute(update(Tile).values(split=Split.TRAIN))
        names = dict.fromkeys(("folder", "dataset_folder", "dataset_hash", "backbone", "verdict"), "")
        catalogue.add_model(session, Model(round_id=1, is_current=True, **names))
        for tile in list_tiles(session):
            store_prediction(session, tile, 1, mask, mask if sure is None else sure)
    catch_up(project.store)
