"""Two real servers, on a large project and on one a tenth of its size, are asked the same in turn."""

import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from db.schema.vocabulary import Role
from debrislab.rounds.choosing import add_tiles, pool_in_area, top_up
from tests.grown_projects import grown_project
from tests.labeling_app.server.page_socket import open_socket, run_page
from tests.projects import add_person
from tests.serving import Server
from tests.simulated_annotator import SimulatedAnnotator

TILES, MASKS, SIDE = 200_000, 100_000, 256
ANSWERS, VISITS, WARM_UP = 30, 9, 2
CHARTS = 4


class Subject:
    def __init__(self, servers: ExitStack, folder: Path, share: float) -> None:
        self.project, team = grown_project(folder, round(TILES * share), round(MASKS * share), SIDE)
        self.server = servers.enter_context(Server(self.project))
        self.lead = self.server.client(add_person(self.project, "Boss", Role.LEAD))
        self.annotator = SimulatedAnnotator(self.server.client(team[0]), team[0])
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def answer_a_tile(self, stage: str) -> None:
        began = time.perf_counter()
        (task,) = self.annotator.claim(stage)
        self.seconds[f"claim_{stage}"].append(time.perf_counter() - began)
        self.annotator.submit(self.annotator.answer_to(task))
        self.seconds[f"submit_{stage}"].append(self.annotator.seconds["submit"][-1])

    def open_overview(self) -> None:
        """In a new session, until the server has sent the last of the page."""
        began = time.perf_counter()
        self.lead.get("").raise_for_status()
        with open_socket(self.server, self.lead) as socket:
            shown = run_page(socket, "")
            self.seconds["overview"].append(time.perf_counter() - began)
        if shown.of_kind("exception") or len(shown.of_kind("vega_lite_chart")) != CHARTS:
            sys.exit(f"The overview was not drawn in full:\n{self.server.log.read_text()}")

    def top_up(self) -> None:
        """As a claim on an emptied round does, but not kept."""
        with self.project.store.write() as session:
            began = time.perf_counter()
            top_up(self.project, session)
            session.flush()
            self.seconds["top_up"].append(time.perf_counter() - began)
            session.rollback()

    def widen_round(self) -> None:
        """A fifth of the pool joins the open round, as when a lead adds a whole town."""
        add_tiles(self.project, pool_in_area(self.project, 1, None)[::5])


def measure(folder: Path, scale: float) -> dict[str, float]:
    with ExitStack() as servers:
        small, large = (
            Subject(servers, folder / "small", scale / 10),
            Subject(servers, folder / "large", scale),
        )
        figures = _compare(small, large)
        small.widen_round()
        large.widen_round()
        wide = _compare(small, large)
    return figures | {f"wide_round_{name}": wide[name] for name in ("claim_growth", "overview_growth")}


def _compare(small: Subject, large: Subject) -> dict[str, float]:
    for turn in range(WARM_UP + ANSWERS):
        for subject in (small, large):
            if turn == WARM_UP:
                subject.seconds.clear()
            subject.answer_a_tile("vote")
            subject.answer_a_tile("mask")
            if turn < WARM_UP + VISITS:
                subject.open_overview()
                subject.top_up()
    figures, growth = {}, {}
    for name in small.seconds:
        before, after = median(small.seconds[name]), median(large.seconds[name])
        figures |= {f"{name}_small_ms": 1000 * before, f"{name}_large_ms": 1000 * after}
        growth[name] = after / before
    return {
        "claim_growth": max(growth["claim_vote"], growth["claim_mask"]),
        "overview_growth": growth["overview"],
        "submit_growth": max(growth["submit_vote"], growth["submit_mask"]),
        "top_up_growth": growth["top_up"],
        **figures,
    }
