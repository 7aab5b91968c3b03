"""Whatever people type, or call their files, is shown as typed, and is no formula in any CSV."""

import csv
import io
import uuid

import pytest
from playwright.sync_api import expect

from db.schema.tables import Job
from db.schema.vocabulary import JobKind, JobState, Role, TileState
from debrislab.labeling import guidelines
from debrislab.labeling.submitting import Flagging, submit
from labeling_app.pages.navigation import PAGES
from tests.browser.desk_driver import Desk
from tests.labeling_app.server.page_socket import download_url, open_socket, run_page
from tests.projects import (
    add_imagery,
    add_person,
    answer_tile,
    box,
    make_project,
    order,
    tiles_of,
    write_images,
)
from tests.serving import Server

# Read as HTML or as Markdown, it makes an element that holds only "zq", or that leads to it.
TEXT = "=1+1 **zq** <b>zq<img src=zq> [zq](zq) ![](zq)"
RENDERED = 'img[src$="zq"], a[href$="zq"], :is(b, strong):text-is("zq")'
PAGES_THAT_SHOW_IT = {"overview", "label", "review", "people", "imagery", "pool", "guidelines", "account"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("text"), tiles=0, annotators=2, rounds={"tiles": 4})
    folder = write_images(project.folder / "imagery" / TEXT, 6)
    for image in list(folder.iterdir()):
        image.rename(image.with_name(f"{TEXT} {image.name}"))
    add_imagery(project, folder, event=TEXT)
    lead, ana, ben = (
        add_person(project, f"{TEXT} {place}", role)
        for place, role in enumerate([Role.LEAD, Role.ANNOTATOR, Role.ANNOTATOR])
    )
    example, held, sent_back, _ = (tile.id for tile in tiles_of(project, TileState.VOTING))
    answer_tile(project, example, {ana: box(), ben: box()})
    answer_tile(project, held, {ana: box(), ben: box(18, 18)})
    submit(project, ana, [Flagging(id=uuid.uuid4().hex, kind="flag", tile=held, reason="other", note=TEXT)])
    answer_tile(project, sent_back, {ana: box(), lead: box(18, 18)})
    assert not order(project, lead, sent_back, "send-back", people=[lead.id], comment=TEXT)
    guidelines.add_example(project, example, TEXT)
    guidelines.set_guideline_text(project, TEXT)
    with project.store.write() as session:
        session.add(Job(kind=JobKind.INGEST, arguments={}, state=JobState.FAILED, log=TEXT, outcome=TEXT))
    with Server(project) as server:
        server.lead, server.held = lead, held
        yield server


def go_to(page, address):
    """As the Back button does, which spares loading Streamlit again."""
    page.evaluate(
        """(address) => {
            const app = document.querySelector("[data-test-script-state]");
            window.hasRun = false;
            new MutationObserver(() => (window.hasRun = true)).observe(app, {
                attributeFilter: ["data-test-script-state"],
            });
            history.pushState(null, "", address);
            dispatchEvent(new PopStateEvent("popstate"));
        }""",
        address,
    )
    page.wait_for_function("window.hasRun")


def shows_it_as_typed(page):
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    expect(page.get_by_test_id("stException")).to_have_count(0)
    assert page.locator(RENDERED).count() == 0, page.url


def test_on_every_page(server, open_page):
    page = open_page(server, server.lead)
    literal = page.get_by_text(TEXT).or_(page.locator(f'input[value*="{TEXT}"], [aria-label*="{TEXT}"]'))
    expect(page.get_by_role("heading", name="Round 1")).to_be_visible()
    for path in reversed(PAGES):
        go_to(page, server.url + path)
        if path == "review":
            Desk(page).expect_tile(server.held)
        elif path == "label":
            page.locator('[data-tab="paint"]').click()
            expect(page.get_by_text(f"A lead sent this back: {TEXT}")).to_be_visible()
            page.keyboard.press("g")
            expect(page.locator("figcaption")).to_have_text(TEXT)
        if path in PAGES_THAT_SHOW_IT:
            expect(literal.first).to_be_attached()
        shows_it_as_typed(page)
        for tab in page.get_by_role("tab").all()[1:]:
            tab.click()
            shows_it_as_typed(page)
    page.set_content(f"<strong>zq</strong> {TEXT}")
    assert page.locator(RENDERED).count() == 3


def test_in_every_csv_file(server):
    http, cells = server.client(server.lead), []
    with open_socket(server, http) as socket:
        for path in PAGES:
            shown = run_page(socket, path)
            for button in shown.of_kind("download_button"):
                text = http.get(download_url(socket, shown, button)).content.decode("utf-8-sig")
                cells += [cell for row in csv.reader(io.StringIO(text)) for cell in row if "zq" in cell]
    assert {f"'{TEXT}", f"'{TEXT} 0", f"'{TEXT} 1"} <= set(cells)
    assert not [cell for cell in cells if cell.startswith("=")]
