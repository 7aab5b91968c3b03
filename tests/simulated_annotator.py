"""An annotator who makes the editor's requests, and marks whatever is bright red."""

import io
import time
import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from PIL import Image
from sqlalchemy import select

from consensus.classes import HIGH
from consensus.runs import to_runs
from db.schema.packing import unpack
from db.schema.tables import Annotation, Tile
from db.schema.vocabulary import Stage


@dataclass(frozen=True)
class Acknowledged:
    user_id: int
    answer: dict
    at: float


class SimulatedAnnotator:
    """Every request raises unless it succeeds."""

    def __init__(self, http, user):
        self.http, self.user = http, user
        self.acknowledged, self.progress = [], {}
        self.seconds = defaultdict(list)

    def _request(self, what, method, path, content=None):
        began = time.perf_counter()
        try:
            return self.http.request(method, path, json=content).raise_for_status()
        finally:
            self.seconds[what].append(time.perf_counter() - began)

    def claim(self, stage, count=1, held=()):
        asked = {"stage": stage, "count": count, "have": [task["tile"] for task in held]}
        reply = self._request("claim", "POST", "api/claims", asked).json()
        self.progress = reply["progress"]
        return [
            task | {"png": self._request("image", "GET", task["image"]).content} for task in reply["tasks"]
        ]

    def answer_to(self, task):
        red = np.asarray(Image.open(io.BytesIO(task["png"])))[..., 0] > 220
        answer = {
            "id": uuid.uuid4().hex,
            "kind": task["stage"],
            "tile": task["tile"],
            "ticket": task["ticket"],
            "based_on": task["based_on"],
        }
        if task["stage"] == Stage.VOTE:
            return answer | {"positive": bool(red.any()), "seconds": 2}
        # Everyone's outline is a little off, and one pixel says whose mask of which tile this is.
        mask = np.roll(red * np.uint8(HIGH), self.user.id % 3, axis=1)
        mask[self.user.id % len(mask), task["tile"] % mask.shape[1]] = 1
        return answer | {"runs": to_runs(mask), "seconds": 30}

    def save_draft(self, task, answer):
        draft = {
            "stage": "mask",
            "runs": answer["runs"],
            "version": task["draft_version"],
            "based_on": task["based_on"],
            "ticket": task["ticket"],
        }
        self._request("draft", "PUT", f"api/drafts/{task['tile']}", draft)

    def submit(self, answer):
        self.progress = self._request("submit", "POST", "api/answers", {"answers": [answer]}).json()[
            "progress"
        ]
        self.acknowledged.append(Acknowledged(self.user.id, answer, time.time()))


def compare_with_stored(project, annotators):
    """How many acknowledged answers the database lacks, and how many more these people have in it."""
    sent = Counter(
        (one.user_id, one.answer["tile"], one.answer.get("positive"), tuple(one.answer.get("runs", ())))
        for annotator in annotators
        for one in annotator.acknowledged
    )
    theirs = Annotation.user_id.in_([annotator.user.id for annotator in annotators])
    with project.store.read() as session:
        stored = Counter(
            (answer.user_id, tile.id, answer.positive, ())
            if answer.stage is Stage.VOTE
            else (answer.user_id, tile.id, None, tuple(to_runs(unpack(answer.mask, tile))))
            for answer, tile in session.execute(select(Annotation, Tile).join(Tile).where(theirs))
        )
    return (sent - stored).total(), (stored - sent).total()
