import re

import pytest
from playwright.sync_api import expect

from debrislab.demo.project import DEMO_LEAD, TEAM, open_demo
from debrislab.demo.simulated import CAREFUL, OVER_LABELER, UNDER_LABELER
from debrislab.team.people import new_link
from tests.browser.editor_driver import Editor
from tests.serving import Server


class DemoServer(Server):
    def arguments(self):
        return ["demo", "--folder", str(self.project.folder), "--port", str(self.port), "--no-browser"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with DemoServer(open_demo(tmp_path_factory.mktemp("demo"))) as server:
        yield server


def test_the_demo_opens_as_a_lead_with_tiles_to_label_and_to_review(demo, open_page):
    page = open_page()
    page.goto(re.search(r"http://\S+#now", demo.log.read_text())[0])
    page.get_by_role("link", name="Review").first.click()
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
