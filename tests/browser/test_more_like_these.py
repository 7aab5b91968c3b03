from playwright.sync_api import expect

from db.schema.vocabulary import Role, TileState
from debrislab.rounds.choosing import browse_pool
from tests.projects import add_person, tiles_of
from tests.serving import Server
from tests.surveys import colour_of, coloured, surveyed_project
from tests.tiny_models import save_tiny_dinov2


def test_a_lead_finds_tiles_like_a_ticked_one_and_adds_them(tmp_path, open_page):
    project = surveyed_project(tmp_path / "project", save_tiny_dinov2(tmp_path / "weights"))
    place = [colour_of(project, tile) for tile in browse_pool(project, 1, None, 0, 15)].index("blue")
    with Server(project) as server:
        page = open_page(server, add_person(project, "Second lead", Role.LEAD), "pool")
        expect(page.get_by_text("0 of 144 tiles indexed")).to_be_visible()
        column = page.get_by_test_id("stColumn").filter(has_not=page.get_by_test_id("stColumn"))
        column.filter(has_text="Add").nth(place % 5).get_by_text("Add", exact=True).nth(place // 5).click()
        expect(page.get_by_role("button", name="Add the 1 ticked tile")).to_be_enabled()
        page.get_by_role("button", name="More like these").click()
        expect(page.get_by_text("Not indexed yet: 1 of the examples")).to_be_visible()

        project.index()
        page.get_by_role("button", name="Search again").click()
        page.get_by_role("button", name="Add all 15 shown").click()
        expect(page.get_by_text("Added 15 tiles to the round")).to_be_visible()
        assert len(coloured(project, "blue", TileState.POOL)) == 1
        assert len(tiles_of(project, TileState.VOTING)) == 25

        page.get_by_role("button", name="Untick all").click()
        expect(page.get_by_role("button", name="More like these")).to_be_disabled()
        page.get_by_role("button", name="Show the whole pool").click()
        expect(page.get_by_text("Most like the 1 ticked tile")).to_be_hidden()
        expect(page.get_by_role("checkbox", checked=True)).to_have_count(0)
