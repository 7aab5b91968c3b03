from playwright.sync_api import expect

from db.schema.vocabulary import Role, TileState
from tests.event_maps import map_event, tile_in, tiny_model
from tests.projects import add_person
from tests.serving import Server
from tests.two_flights import SECOND, STREETS, project_flown_twice, write_layer

COLOUR_AT = """([canvas, right, up, wanted]) => {
    const scale = canvas.height / 110;
    const [x, y] = [canvas.width / 2 + right * scale, canvas.height / 2 - up * scale];
    const colours = [-2, 0, 2].map((down) => {
        const [red, green, blue] = canvas.getContext("2d").getImageData(x - 3, y + down - 1, 7, 3).data
            .reduce((sums, value, at) => sums.with(at % 4, sums[at % 4] + value / 21), [0, 0, 0, 0]);
        const isRed = red > 4 * Math.max(green, blue);
        return isRed ? "red" : Math.min(red, blue) > green + 70 ? "magenta" : "other";
    });
    return (colours.includes("red") ? "red" : colours[1]) === wanted;
}"""
"""Metres from the middle of a close look, which is where the road seems to lie, and not on its line."""


def test_a_lead_gives_roads_compares_two_flights_and_sends_a_stretch(tmp_path, open_page):
    project = project_flown_twice(tmp_path / "project", tiny_model(tmp_path, tile_meters=50))
    # Here, where torch is loaded already: the page's own job then finds the model's work done.
    for flight_id in (1, 2):
        map_event(project, flight_id=flight_id)
    with Server(project) as server:
        page = open_page(server, add_person(project, "Second lead", Role.LEAD), "map")
        page.get_by_role("combobox", name="Compare with").click()
        page.get_by_role("option", name="first (2022-10-01)").click()
        page.get_by_role("button", name="Roads").click()
        with page.expect_response(lambda response: "upload_file" in response.url):
            page.locator("input[type=file]").set_input_files(
                write_layer(tmp_path / "streets.geojson", STREETS)
            )
        expect(page.get_by_text("streets.geojson")).to_be_visible()
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Update the map").click()
        expect(page.get_by_text("Since flight first (2022-10-01).")).to_be_visible(timeout=120_000)
        expect(page.get_by_test_id("stMetric").filter(has_text="Cleared")).to_contain_text("600 m²")
        expect(page.get_by_text("Blocked: no gap")).to_have_count(2)

        canvas = page.get_by_role("img", name="The debris map").element_handle()
        edge = page.get_by_role("slider", name="The edge between the two flights")
        expect(edge).to_contain_text(f"{SECOND} (2022-10-02)")
        # Oak's barrier comes first. The pile that was cleared lies 45 m west of it, once lined up.
        page.get_by_role("button", name="Show on the map").first.click()
        expect(edge).to_be_hidden()
        page.get_by_role("button", name="Compare flights").click()
        page.wait_for_function(COLOUR_AT, arg=[canvas, -45, 10, "magenta"])
        page.wait_for_function(COLOUR_AT, arg=[canvas, 15, 0, "red"])
        edge.hover()
        page.mouse.down()
        page.mouse.move(0, 300)
        page.mouse.up()
        page.wait_for_function(COLOUR_AT, arg=[canvas, -45, 10, "other"])
        edge.press("End")
        page.wait_for_function(COLOUR_AT, arg=[canvas, 15, 0, "other"])
        page.get_by_role("button", name="Pick an area").click()
        expect(edge).to_be_hidden()
        page.wait_for_function(COLOUR_AT, arg=[canvas, 15, 0, "red"])

        page.get_by_role("button", name="Send the 1 tile under these to be labelled").click()
        expect(page.get_by_text("No tile under these stretches is left in the pool.")).to_be_visible()
        assert tile_in(project, 0, 2, 2).state is TileState.VOTING
