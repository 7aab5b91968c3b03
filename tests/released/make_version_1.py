"""Made version-1.tar.xz: a project, backup, dataset, model and map as commit 23e776c wrote them.

It runs on that commit only, whose checkout goes on the path:

    PYTHONPATH=CHECKOUT python -P make_version_1.py /tmp/version-1 version-1.tar.xz

The scene is generated, the annotators are simulated, and the backbone's weights are random.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import uuid
from pathlib import Path

import numpy as np

from consensus.classes import is_debris
from consensus.runs import to_runs
from db import accounts, tokens
from db.vocabulary import Role, Stage, TileState
from labeling_app.workflows import guidelines, people
from labeling_app.workflows.event_maps.inputs import store_zones
from labeling_app.workflows.project import create_project
from labeling_app.workflows.submitting import Flagging, NewDraft, Skip, save_draft, submit
from labeling_app.workflows.tasks import claim_tasks
from labeling_app.workflows.team_report import team_report
from tests import projects as helpers
from tests.event_maps import map_event
from tests.tiny_models import save_tiny_dinov2
from training.predict import Predictor

WARD = [[-85.45, 29.9], [-85.35, 29.9], [-85.35, 30.0], [-85.45, 30.0], [-85.45, 29.9]]


def debrislab(*arguments):
    command = [sys.executable, "-P", "-c", "from labeling_app.cli.main import main; main()"]
    return subprocess.run([*command, *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout


def label(project, scene, lead, team):
    truths = {
        tile.id: scene.truth(tile.cell_column, tile.cell_row, tile.width)
        for tile in helpers.tiles_of(project)
    }
    tile_ids = [tile.id for tile in helpers.tiles_of(project, TileState.VOTING)]
    positives = [tile_id for tile_id in tile_ids if is_debris(truths[tile_id]).any()]
    contested, settled, sent_back, excluded, finished, gold, half_done = positives[:7]
    for tile_id in tile_ids:
        present = team[:1] if tile_id in (finished, half_done) else team
        helpers.answer_tile(project, tile_id, dict.fromkeys(present, tile_id in positives), seconds=2)
        if tile_id in positives:
            helpers.answer_tile(project, tile_id, dict.fromkeys(present, truths[tile_id]))
    for tile_id in (contested, settled):
        helpers.answer_tile(project, tile_id, {team[1]: np.where(truths[tile_id] == 0, 2, truths[tile_id])})
    for tile_id, action, details in (
        (settled, "majority", {}),
        (settled, "undo", {}),
        (settled, "one-mask", {"people": [team[0].id]}),
        (sent_back, "send-back", {"people": [team[1].id], "comment": "The pile by the road"}),
        (excluded, "exclude", {}),
        (finished, "finish", {}),
        (gold, "consensus", {}),
        (gold, "gold", {}),
    ):
        assert helpers.order(project, lead, tile_id, action, **details) is None
    guidelines.set_guideline_text(project, "Boats count. 🌀")
    guidelines.add_example(project, settled, "A pile")
    return truths


def begin_second_round(project, truths, team):
    project.change_settings({"gold": {"rate": 0.5, "practice_tiles": 0}})
    newcomer = helpers.add_person(project, "Simulated C")
    while not team_report(project).people[-2].gold:
        for task in claim_tasks(project, newcomer, Stage.VOTE, 1):
            helpers.vote(project, newcomer, task.tile.id, True)
    flagged, skipped = helpers.claim(project, team[0], "vote", 2)
    submit(project, team[0], [Flagging(id=uuid.uuid4().hex, kind="flag", tile=flagged, reason="cloud")])
    submit(project, team[0], [Skip(id=uuid.uuid4().hex, kind="skip", tile=skipped, stage=Stage.VOTE)])
    (drafted,) = helpers.claim(project, team[1], "mask")
    save_draft(
        project, team[1], drafted, NewDraft(stage=Stage.MASK, runs=to_runs(truths[drafted]), version=0)
    )
    people.set_disabled(project, helpers.add_person(project, "Simulated D").name, True)


def make(top):
    folder = top / "project"
    training = {"backbone": "../weights", "steps": 20, "validations": 2, "input_size": 48}
    rounds = {"tiles": 48, "first_model_min_dice": 0}
    save_tiny_dinov2(top / "weights")
    project = create_project(
        folder, {"labeling": {"annotators_per_tile": 2}, "rounds": rounds, "training": training}
    )
    scene = helpers.add_scene(project, columns=12, rows=8, meters_per_pixel=50 / 32)
    lead = helpers.add_person(project, "Lead", Role.LEAD)
    team = [helpers.add_person(project, name) for name in ("Simulated A", "Simulated Zoë")]
    truths = label(project, scene, lead, team)
    debrislab("retrain", folder)
    begin_second_round(project, truths, team)
    debrislab("retrain", folder)
    ward = {"type": "Feature", "properties": {"name": "Ward"}}
    ward["geometry"] = {"type": "Polygon", "coordinates": [WARD]}
    store_zones(
        project, 1, {"wards.geojson": json.dumps({"type": "FeatureCollection", "features": [ward]}).encode()}
    )
    map_event(project, by_zone=True)
    with project.store.write() as session:
        sign_in = tokens.issue_token(session, accounts.user_named(session, "Lead"), is_invite=False)

    debrislab("export", folder, top / "dataset", "--include-held")
    debrislab("train", top / "dataset", "--out", top / "model", "--backbone", top / "weights", "--epochs", 2)
    debrislab("map", top / "model", scene.path, "--out", top / "map")
    debrislab("backup", folder, top / "backup.zip")
    pictures = [project.picture(tile) for tile in helpers.tiles_of(project)[:2]]
    for name, model in (("model", top / "model"), ("first-model", min(folder.glob("models/*")))):
        np.save(top / f"{name}-chances.npy", list(Predictor(model, cached=False).probabilities(pictures)))
    said = {
        "sign_in": sign_in,
        "gold": {one.user.name: one.gold for one in team_report(project).people if one.gold},
        "status": json.loads(debrislab("status", folder, "--json")),
        "people": json.loads(debrislab("user", "list", folder, "--json")),
        "scores": json.loads(debrislab("evaluate", top / "model", top / "dataset", "--json")),
    }
    (top / "said.json").write_text(json.dumps(said, indent=1))
    project.store.close()
    shutil.rmtree(folder / "cache")


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


if __name__ == "__main__":
    scratch, archive = map(Path, sys.argv[1:])
    make(scratch)
    with tarfile.open(archive, "w:xz") as tar:
        tar.add(scratch, ".", filter=anonymous)
    shutil.rmtree(scratch)
