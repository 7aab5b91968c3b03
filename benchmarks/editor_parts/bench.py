"""The project, server and browser that the measurements share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser

from db.schema.tables import User
from tests.browser.chromium import new_context, sign_in
from tests.browser.editor_driver import Editor
from tests.projects import add_person, add_scene, make_project, tiles_of, vote_on_all
from tests.serving import Server

SIDE = 1024
SEED = 7  # Not 101, the scene that the tools' settings were chosen on.


class Bench:
    def __init__(self, folder: Path, browser: Browser, seed: int = SEED) -> None:
        self.browser = browser
        self.project = make_project(folder / "project", tiles=0, annotators=15)
        self.scene = add_scene(self.project, seed=seed, columns=5, rows=5, meters_per_pixel=50 / SIDE)
        self.tiles = {tile.id: tile for tile in tiles_of(self.project)}
        vote_on_all(self.project, add_person(self.project, "Says debris to all"))
        self.server = Server(self.project)

    @contextmanager
    def editor_of(self, user: User) -> Iterator[Editor]:
        with new_context(self.browser) as context:
            yield Editor(sign_in(context.new_page(), self.server, user))
