import re

import pytest
from playwright.sync_api import expect

from db.schema.vocabulary import Role, Split, TileState
from debrislab.demo.project import DEMO_LEAD, open_demo
from debrislab.demo.simulated import CAREFUL, OVER_LABELER, UNDER_LABELER
from debrislab.demo.team import SAMPLED_TILES, TEAM
from debrislab.project.status import project_flights, project_status
from debrislab.team.people import new_link
from debrislab.totals.estimating import flight_totals
from tests.browser.editor_driver import Editor
from tests.mock_hub import serving_hub
from tests.projects import add_person, make_project
from tests.serving import Server
from tests.tiny_models import save_tiny_dinov2


class DemoServer(Server):
    def arguments(self):
        return ["demo", "--folder", str(self.project.folder), "--port", str(self.port), "--no-browser"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = open_demo(tmp_path_factory.mktemp("demo"))
    with serving_hub(tmp_path_factory.mktemp("hub")), DemoServer(project) as server:
        yield server


def test_the_simulated_team_leaves_work_and_a_sample_with_a_range(demo):
    status = project_status(demo.project)
    assert status.count(state=TileState.VOTING) >= 10 and status.count(state=TileState.HELD) >= 3
    assert status.count(state=TileState.PAINTING, split=Split.TRAIN) >= 10
    assert status.count(state=TileState.COMPLETE, split=Split.VAL, positive=True)
    totals = flight_totals(demo.project, *project_flights(demo.project))
    assert (totals.estimate.tiles, totals.missing) == (SAMPLED_TILES, None)
    found = totals.estimate.debris_m2
    assert 0 < found.lower < found.value < found.upper
    assert sorted(one.is_before for one in project_flights(demo.project, with_before=True)) == [False, True]


def test_with_no_hub_the_demo_says_what_is_missing_and_has_tiles_to_label_and_to_review(demo, open_page):
    page = open_page()
    page.goto(re.search(r"http://\S+#now", demo.log.read_text())[0])
    page.get_by_role("button", name="Continue the demo").click()
    expect(page.get_by_text("The model's weights are missing. Labeling and review work")).to_be_visible()
    expect(page.get_by_text("Not ready yet.")).to_have_count(3)
    page.get_by_role("link", name="Settle a dispute").click()
    expect(page.locator(".pane").get_by_text("Simulated annotator B")).to_be_visible()
    page.get_by_role("link", name="Label").first.click()
    editor = Editor(page)
    for mode, stage in (("classify", "vote"), ("paint", "mask")):
        editor.switch_to(mode)
        assert editor.wait_for_task(stage)


def test_the_statistics_alone_name_who_over_labels_and_who_under_labels(demo, open_page):
    page = open_page()
    page.goto(f"{new_link(demo.project, DEMO_LEAD)}#now")
    expect(page.get_by_text("Left in this round")).to_be_visible()
    page.get_by_role("link", name="People").first.click()
    remarks = {CAREFUL: [], OVER_LABELER: ["over-labels"], UNDER_LABELER: ["under-labels"]}
    expect(page.locator(".st-key-csv-people")).to_be_visible()
    for name, habits in TEAM.items():
        row = page.locator('[class*="st-key-person-"]', has_text=name)
        assert re.findall(r"\w+-labels", row.inner_text()) == remarks[habits]
    page.get_by_role("tab", name="Habits").click()
    expect(page.get_by_text("Over- and under-labeling")).to_be_visible()


def test_a_new_project_says_unasked_that_its_weights_are_refused_and_takes_the_others(tmp_path, open_page):
    project = make_project(tmp_path / "project", tiles=0)
    with serving_hub(tmp_path / "home") as hub, Server(project, worker=True) as server:
        hub.repos["facebook/dinov2-small"] = save_tiny_dinov2(tmp_path / "weights")
        page = open_page(server, add_person(project, "Ada", Role.LEAD))
        expect(page.get_by_text("The model's weights can't be fetched")).to_be_visible()
        expect(page.get_by_text("Done", exact=True)).to_have_count(0)
        page.get_by_role("button", name="Use dinov2 instead").click()
        expect(page.get_by_text("Done", exact=True)).to_have_count(1)
        expect(page.get_by_text("The model's weights can't be fetched")).to_have_count(0)
    project.reload_settings()
    assert project.settings.training.backbone == "dinov2"
