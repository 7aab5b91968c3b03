"""A lead's big steps, on their pages: shown first, acting on what was shown, and taken back."""

import re

import pytest
from playwright.sync_api import expect

from db.schema.vocabulary import Role, TileState
from debrislab.labeling import guidelines
from debrislab.project.history import list_steps
from debrislab.project.opening import OpenProject
from debrislab.team import people
from tests.projects import add_person, add_team, answer_tile, box, make_project, order, tiles_of
from tests.serving import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Each test leaves it as it was: three tiles with one vote, a gold one, and one that nobody has seen."""
    project = make_project(tmp_path_factory.mktemp("steps"), tiles=25, rounds={"tiles": 5})
    team, lead = add_team(project), add_person(project, "Lead", Role.LEAD)
    *voted, gold, _ = (tile.id for tile in tiles_of(project, TileState.VOTING))
    for tile_id in voted:
        answer_tile(project, tile_id, {team[0]: False})
    answer_tile(project, gold, dict.fromkeys(team, box()))
    order(project, lead, gold, "consensus")
    order(project, lead, gold, "gold")
    with Server(project) as server:
        server.lead = lead
        yield server


@pytest.fixture
def visit(server, open_page):
    return lambda path: open_page(server, server.lead, path)


def press(page, name):
    page.get_by_role("button", name=name).click()


def count(server, state):
    return len(tiles_of(server.project, state))


def undo(page):
    press(page, "Undo")
    expect(page.get_by_text("Undone:")).to_be_visible()


def test_finishing_is_shown_first_done_once_and_undone(server, visit):
    page = visit("")
    press(page, "Finish tiles")
    expect(page.get_by_text("With 1 of 3 answers: 3 tiles.")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert count(server, TileState.COMPLETE) == 1
    press(page, "Finish tiles")
    page.get_by_role("button", name="Finish 3 tiles").dblclick(delay=60)
    expect(page.get_by_text("Finished 3 tiles.", exact=True)).to_be_visible()
    assert count(server, TileState.COMPLETE) == 4
    undo(page)
    assert count(server, TileState.COMPLETE) == 1


def test_a_change_of_n_is_counted_first_and_undone_under_history(server, visit):
    page = visit("settings")
    page.get_by_label("People who answer each tile", exact=True).fill("1")
    press(page, "Save")
    expect(page.get_by_text("Finished, with the answers they have: 3 tiles.")).to_be_visible()
    assert count(server, TileState.COMPLETE) == 1
    press(page, "Change it")
    expect(page.get_by_text("Saved the settings.")).to_be_visible()
    assert count(server, TileState.COMPLETE) == 4

    page.goto(f"{server.url}history")
    entry = page.locator(f".st-key-step-{list_steps(server.project)[0].id}")
    expect(entry).to_contain_text(re.compile("each tile from 3 to 1.*by Lead", re.DOTALL))
    entry.get_by_role("button", name="Undo").click()
    press(page, "Undo it")
    expect(entry).to_contain_text("Undone")
    assert count(server, TileState.COMPLETE) == 1


def test_a_form_neither_overwrites_nor_takes_back_what_another_lead_saved(server, visit):
    page, other = visit("settings"), OpenProject(server.project.folder)
    page.get_by_label("Gold tiles that a newcomer practises on").fill("7")
    other.change_settings({"gold": {"rate": 0.1}})
    press(page, "Save")
    expect(page.get_by_text("Saved the settings.")).to_be_visible()
    other.reload_settings()
    assert (other.settings.gold.rate, other.settings.gold.practice_tiles) == (0.1, 7)
    page.get_by_label("Gold tiles that a newcomer practises on").fill("8")
    other.change_settings({"gold": {"practice_tiles": 2}})
    press(page, "Save")
    expect(page.get_by_text("was changed from 7 to 2 meanwhile")).to_be_visible()

    page.goto(f"{server.url}guidelines")
    page.get_by_label("Annotators open these").fill("Cars count.")
    guidelines.set_guideline_text(other, "Boats count.")
    press(page, "Save")
    expect(page.get_by_text(re.compile("nothing was overwritten.*Boats count", re.DOTALL))).to_be_visible()
    expect(page.get_by_label("Annotators open these")).to_have_value("Cars count.")
    press(page, "Save")
    expect(page.get_by_text("Saved the guidelines.")).to_be_visible()
    assert guidelines.guideline_text(other) == "Cars count."


def test_a_rule_is_not_changed_from_one_that_is_no_longer_in_force(server, visit):
    page, other = visit("consensus"), OpenProject(server.project.folder)
    page.get_by_text("weighted", exact=True).click()
    expect(page.get_by_role("button", name="Use weighted")).to_be_visible()
    other.change_settings({"labeling": {"rule": "majority"}})
    press(page, "Use weighted")
    expect(page.get_by_text("from ceiling-mean to majority meanwhile")).to_be_visible()
    other.change_settings({"labeling": {"rule": "ceiling-mean"}}, seen={"labeling": {"rule": "majority"}})


def test_leaving_out_is_shown_first_and_the_page_says_whom_no_check_reaches(server, visit):
    page = visit("people")
    page.locator(".st-key-person-1").get_by_role("button", name="Leave work out").click()
    expect(page.get_by_text("Merged again without them: 3 tiles.")).to_be_visible()
    press(page, "Leave it out")
    expect(page.get_by_text("The work of Annotator 1 is left out.")).to_be_visible()
    undo(page)
    assert not people.list_people(server.project)[0].user.left_out
    page.get_by_role("tab", name="Habits").click()
    expect(page.get_by_text("No gold tile is new to Annotator 1, Annotator 2, Annotator 3.")).to_be_visible()


def test_an_invites_link_outlasts_a_second_press_and_a_refusal(server, visit):
    page = visit("people")
    page.get_by_label("Name").fill("Hasty")
    page.get_by_role("button", name="Invite").dblclick(delay=60)
    link = page.get_by_text(re.compile("/invite/")).inner_text()
    page.locator(".st-key-person-1").get_by_role("button", name="Leave work out").click()
    press(page, "Cancel")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_text(link)).to_be_visible()
    expect(page.get_by_text("Not done")).to_have_count(0)
    page.get_by_label("Name").fill("hasty")
    page.get_by_label("Name").press("Enter")
    expect(page.get_by_text("is already in this project")).to_be_visible()
    expect(page.get_by_label("Name")).to_have_value("")
    page.get_by_label("Name").press("Enter")
    expect(page.get_by_text("Not done")).to_have_count(0)
    expect(page.get_by_text(link)).to_be_visible()
    assert people.invited_user(server.project, link.rpartition("/")[2]).name == "Hasty"
    people.set_disabled(server.project, "Hasty", True)


def test_ticks_last_over_pages_and_tiles_go_back_to_the_pool(server, visit):
    page = visit("pool")
    for number, page_number in ((1, "2"), (2, "1")):
        page.get_by_text("Add", exact=True).first.click()
        expect(page.get_by_role("button", name=f"Add the {number} ticked")).to_be_visible()
        page.get_by_label("Page, of 2").fill(page_number)
        page.keyboard.press("Enter")
        expect(page.get_by_role("checkbox")).to_have_count(5 if page_number == "2" else 15)
    expect(page.get_by_role("checkbox").first).to_be_checked()
    press(page, "Add the 2 ticked")
    expect(page.get_by_text("Added 2 tiles to the round.")).to_be_visible()
    undo(page)
    expect(page.get_by_role("button", name="Add the 0 ticked")).to_be_disabled()
    press(page, "that nobody has worked on")
    press(page, "Return 1 tile")
    expect(page.get_by_text("Returned 1 tile to the pool.")).to_be_visible()
    assert count(server, TileState.POOL) == 21
    undo(page)
