import json
from contextlib import closing

import shapely
from playwright.sync_api import expect

from db.schema.vocabulary import Role, TileState
from tests.browser.chromium import TEAM_HOST
from tests.event_maps import add_model, map_event, project_with_flights, tile_in, tiny_model
from tests.projects import add_person, answer_tile, box, tiles_of
from tests.serving import Server

EVENT = "**storm** <b>"
MAGENTA_IN_THE_MIDDLE = """canvas => {
    const [x, y] = [canvas.width / 2 - 5, canvas.height / 2 + 5];
    const [red, green, blue] = canvas.getContext("2d").getImageData(x, y, 1, 1).data;
    return Math.min(red, blue) > green + 25;
}"""


def test_a_lead_updates_the_map_looks_closely_and_sends_an_area(tmp_path, open_page):
    project = project_with_flights(tmp_path / "project", EVENT, rounds={"tiles": 1})
    lead = add_person(project, "Second lead", Role.LEAD)
    with Server(project, host=TEAM_HOST, prefix="/team") as server:
        page, asked = open_page(server, lead), []
        page.context.on("request", lambda request: asked.append(request.url))
        page.goto(f"{server.url}map")
        expect(page.get_by_text("A map needs a model")).to_be_visible()

        # Here, where torch is loaded already: the page's own job then finds the model's work done.
        add_model(project, tiny_model(tmp_path, tile_meters=50))
        made = map_event(project)
        answer_tile(project, tile_in(project, 4, 1).id, {lead: box(side=40, value=2, size=40)})
        zones = tmp_path / "county.geojson"
        zones.write_text(shapely.to_geojson(shapely.box(-86, 29.5, -85, 30.5)))
        page.reload()
        page.get_by_role("button", name="Zones").click()
        with page.expect_response(lambda response: "upload_file" in response.url):
            page.locator("input[type=file]").set_input_files(zones)
        expect(page.get_by_text("county.geojson")).to_be_visible()
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Update the map").click()
        expect(page.get_by_text("Hit: 1 of the 1 zones of county.geojson")).to_be_visible(timeout=120_000)
        expect(page.get_by_text("Labelled by people, 5.6%")).to_be_visible()

        page.get_by_role("button", name="Download").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="summary.json").click()
        page.keyboard.press("Escape")
        summary = json.loads(download.value.path().read_text())
        assert (summary["title"], summary) == (EVENT, made.summary())

        canvas = page.get_by_role("img", name="The debris map")
        page.get_by_role("button", name="1 2,501 m²").click()
        expect(page.get_by_text("20 m", exact=True)).to_be_visible()
        page.wait_for_function(MAGENTA_IN_THE_MIDDLE, arg=canvas.element_handle())

        # The view is 110 m high, so this reaches one tile to the west and one to the south.
        page.get_by_role("button", name="Pick an area").click()
        frame = canvas.bounding_box()
        x, y, step = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2, frame["height"] / 3
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x - step, y + step)
        page.mouse.up()
        expect(page.get_by_text("Picked: 4 tiles")).to_be_visible()
        expect(page.get_by_text("Complete: 1 tile. They are not labelled again")).to_be_visible()
        picked = {tile_in(project, *place).id for place in [(3, 1), (3, 2), (4, 2)]}
        before = {tile.id for tile in tiles_of(project, TileState.VOTING)}
        page.get_by_role("button", name="to be labelled").click()
        page.get_by_role("dialog").get_by_role("button", name=f"Add {len(picked - before)} tiles").click()
        expect(page.get_by_text(f"Added {len(picked - before)} tiles to the round")).to_be_visible()
        assert {tile.id for tile in tiles_of(project, TileState.VOTING)} == before | picked

        assert [url for url in asked if not url.startswith((server.url, "data:", "blob:"))] == []
        with closing(server.client(lead)) as client:
            for part in ("/tiles/", "/imagery/"):
                drawn = next(url for url in asked if part in url)
                assert client.get(drawn.removeprefix(server.url)).headers["content-type"].startswith("image/")
            for path in ("1/1/files/.overview.json", "1/2/overview", "1/1/marks/0/0", "1/tiles/0/0"):
                assert client.get(f"api/lead/maps/{path}").status_code == 404
            report = client.get("api/lead/maps/1/1/files/report.html")
            assert report.headers["content-disposition"].startswith("attachment")
