import re

from playwright.sync_api import expect

from consensus.classes import is_debris
from db.schema.vocabulary import Role
from db.tiles.check_sample import flight_draws
from debrislab import Project
from debrislab.project.status import project_flights
from debrislab.totals.drawing import draw_sample
from tests.browser.editor_driver import Editor
from tests.event_maps import add_model, map_event, tiny_model
from tests.projects import add_person, add_scene, answer_tile, make_project, tiles_of
from tests.serving import Server


def test_a_lead_goes_from_a_map_to_a_checked_total_and_a_volume(tmp_path, open_page):
    project = make_project(tmp_path / "project", tiles=0, annotators=1, rounds={"tiles": 2})
    scene = add_scene(project, columns=12, rows=10, meters_per_pixel=1.25)
    truths = {tile.id: scene.truth(tile.cell_column, tile.cell_row, tile.width) for tile in tiles_of(project)}
    true_m2 = sum(is_debris(truth).sum() for truth in truths.values()) * 1.25**2
    add_model(project, tiny_model(tmp_path, tile_meters=50))
    made, lead = map_event(project), add_person(project, "Second lead", Role.LEAD)
    with Server(project) as server:
        page, other_tab = open_page(server, lead), open_page(server, lead, "map")
        expect(page.get_by_text("Check the totals.")).to_be_visible()
        page.goto(f"{server.url}map")
        expect(page.get_by_role("heading", name="The model's unchecked count")).to_be_visible()
        expect(other_tab.get_by_text(re.compile(r"A range of about ±\d+%, for about"))).to_be_visible()
        page.get_by_role("button", name="Draw 100 tiles").click()
        expect(page.get_by_text("Still being labelled: 100 tiles")).to_be_visible()
        other_tab.get_by_role("button", name="Draw 100 tiles").click()
        expect(other_tab.get_by_text("Still being labelled: 100 tiles")).to_be_visible()

        with project.store.read() as session:
            (draw,) = flight_draws(session, 1)
        other_tab.goto(f"{server.url}label")
        assert Editor(other_tab).wait_for_task("vote") in draw.picked
        for tile_id in draw.picked.tolist():
            truth = truths[tile_id]
            answer_tile(project, tile_id, {lead: truth if is_debris(truth).any() else False})

        page.reload()
        expect(page.get_by_role("heading", name="Debris, as checked by people")).to_be_visible()
        found = Project(project.folder).totals("storm").estimate.debris_m2
        expect(page.get_by_text(f"95% range: {found.lower:,} to {found.upper:,}").first).to_be_visible()
        # The draw is not seeded, so the truth lies outside its 95% range now and then.
        assert abs(found.value - true_m2) < 3 * found.half_width < 2 * true_m2
        assert not found.lower < made.summary()["debris_m2"] < found.upper

        page.get_by_text("Volume: how deep").click()
        for kind, least, most in [("Low", "0.1", "0.2"), ("High", "1", "2")]:
            page.get_by_label(f"{kind} density, least").fill(least)
            page.get_by_label(f"{kind} density, most").fill(most)
        page.get_by_role("button", name="Save the depths").click()
        expect(page.get_by_text("Volume, cubic yards")).to_be_visible()
        expect(page.get_by_text("The report and the other files have older figures")).to_be_visible()

        map_event(project)
        page.reload()
        expect(page.get_by_text("Volume, cubic yards")).to_be_visible()
        expect(page.get_by_text("have older figures")).to_be_hidden()
        assert made.summary()["estimate"]["debris_m2"] == vars(found)


def test_a_second_tab_is_told_that_it_drew_nothing(tmp_path, open_page):
    project = make_project(tmp_path / "project", tiles=0, annotators=1, rounds={"tiles": 2})
    add_scene(project, columns=15, rows=14, meters_per_pixel=1.25)  # Enough for two draws of 100.
    lead = add_person(project, "Second lead", Role.LEAD)
    with Server(project) as server:
        page = open_page(server, lead, "map")
        expect(page.get_by_text("These forecasts take")).to_be_visible()
        draw_sample(project, project_flights(project)[0], 100, lead.id)
        page.get_by_role("button", name="Draw 100 tiles").click()
        expect(page.get_by_text("Add to the check sample")).to_be_visible()
        expect(page.get_by_text("These forecasts take")).to_be_hidden()
        expect(page.get_by_text("nothing was drawn")).to_be_visible()
