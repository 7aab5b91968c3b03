from db.people.tokens import new_secret
from db.schema.vocabulary import TileState
from debrislab.team.signing_in import sign_in_by_link
from labeling_app.server.site import Site
from tests.browser.firefox import ENTER, running_firefox
from tests.projects import add_person, make_project, stored_masks, tiles_of
from tests.serving import Server

ANSWERABLE = (
    """!!find('.screen[data-screen="{}"][data-state="ready"] .panel footer[aria-disabled="false"]')"""
)
ALL_SAVED = """find('.screen[data-state="idle"]') && !!find('.status[data-state="saved"]')"""


def test_a_tile_is_classified_and_painted_in_firefox(tmp_path):
    project = make_project(tmp_path / "project", tiles=1, size=128, annotators=1)
    with Server(project, host="127.0.0.1") as server, running_firefox(tmp_path / "profile") as firefox:
        token = sign_in_by_link(
            project, server.link(add_person(project, "A")).rpartition("/")[2], new_secret()
        )
        name = Site(project, server.port, "").cookie_name
        cookie = {"name": name, "value": {"type": "string", "value": token}, "domain": "127.0.0.1"}
        firefox.ask("storage.setCookie", cookie=cookie)
        firefox.open(f"{server.url}label")
        firefox.click('[data-screen="welcome"] button.primary')
        firefox.wait_for(ANSWERABLE.format("classify"))
        firefox.press("y")
        firefox.wait_for(ALL_SAVED)
        firefox.click('[data-tab="paint"]')
        firefox.wait_for(ANSWERABLE.format("paint"))
        firefox.press("b", "2")
        on_screen = """[32, 96].map(x => {
            const {viewport, element} = find(".debrislab").shell.screen.painter.view;
            const [box, point] = [element.getBoundingClientRect(), viewport.toScreen({x, y: 64})];
            return [box.left + point.x, box.top + point.y];
        })"""
        firefox.drag(firefox.wait_for(on_screen))
        firefox.press(ENTER)
        firefox.wait_for(ALL_SAVED)

    (tile,) = tiles_of(project, TileState.COMPLETE)
    mask = stored_masks(project, tile.id)["A"]
    assert (mask[64, 32:96] == 2).all() and not mask[:32].any()
