from collections import Counter

from sqlalchemy import select, update

from db.history.sweeps import catch_up
from db.schema.tables import Tile
from db.schema.tallies import start_counting, stop_counting
from db.schema.vocabulary import Role
from db.statistics.counts import count_by_round, count_tiles, map_squares
from db.tiles import events, flights, rounds
from debrislab.labeling.submitting import Flagging, submit
from debrislab.rounds.choosing import choose_from_pool
from debrislab.team.leaving_out import set_left_out
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import add_imagery, add_person, add_team, answer_tile, box, claim, make_project, order


def counted(session):
    kinds = Counter()
    for group in count_tiles(session):
        kind = group.event, group.round, group.split, group.state, group.positive, group.flagged
        kinds.update(
            {(kind, what): getattr(group, what) for what in ("tiles", "votes_wanted", "masks_wanted")}
        )
    squares = {
        (flight.id, square.cells_a_side, square.column, square.row, square.state): square.tiles
        for flight in flights.list_flights(session)
        for about in (100, 8, 2, 0.5, 0.1, 0.02)
        for square in map_squares(session, flight.id, about)
    }
    return +kinds, {(number, state): tiles for number, state, tiles in count_by_round(session, 1)}, squares


def recounted(session, sides):
    kinds, by_round, squares, open_round = Counter(), Counter(), Counter(), rounds.open_round_id(session)
    for tile in session.scalars(select(Tile)):
        in_round = open_round if tile.round_id == open_round else None
        kind = tile.event.name, in_round, tile.split, tile.state, tile.positive, tile.flagged
        kinds.update({(kind, "tiles"): 1, (kind, "votes_wanted"): tile.votes_wanted})
        kinds[kind, "masks_wanted"] += tile.masks_wanted
        by_round[tile.round_id, tile.state] += tile.round_id is not None
        for side in sides[tile.flight_id] if tile.cell_column is not None else ():
            corner = tile.cell_column // side * side, tile.cell_row // side * side
            squares[tile.flight_id, side, *corner, tile.state] += 1
    return +kinds, dict(+by_round), dict(squares)


def test_the_tallies_equal_a_recount_after_every_kind_of_change(tmp_path):
    project = make_project(tmp_path, tiles=3, rounds={"tiles": 8})
    team, lead = add_team(project), add_person(project, "Lead", Role.LEAD)
    seen, sides_seen = [], set()

    def check():
        with project.store.read() as session:
            now = counted(session)
            sides = {event: {key[1] for key in now[2] if key[0] == event} or {1} for event in range(1, 9)}
            assert now == recounted(session, sides)
        assert now not in seen[-1:], "that step changed nothing"
        seen.append(now)
        sides_seen.update(*sides.values())

    def write(change):
        with project.store.write() as session:
            change(session)
        catch_up(project.store)
        check()

    def ingest(event, seed):
        add_imagery(
            project,
            write_raster(
                tmp_path / f"{event}.tif", texture(160, 160, seed), north_up(50 / 32, 300 * seed - 300)
            ),
            event,
        )
        check()

    check()
    ingest("flight", 1)
    write(lambda session: rounds.add_to_round(session, choose_from_pool(session, 25)))
    for answers in ({team[0]: True}, {team[0]: box(), team[1]: box()}, {team[2]: box(15, 15, 15)}):
        answer_tile(project, 5, answers)
        check()
    for action in ("majority", "undo", "exclude"):
        assert order(project, lead, 5, action) is None
        check()
    answer_tile(project, 6, dict.fromkeys(team, False))
    check()
    flagged = claim(project, team[0], "vote")[0]
    submit(project, team[0], [Flagging(id="0" * 32, kind="flag", tile=flagged, reason="cloud")])
    check()
    set_left_out(project, team[1].name, True)
    check()
    project.change_settings({"labeling": {"annotators_per_tile": 2}})
    check()
    write(rounds.start_next_round)
    write(lambda session: events.make_test_set(session, 2))
    ingest("second", 2)
    write(lambda session: session.execute(update(Tile).values(cell_column=Tile.cell_column - 13_002)))
    events.clear_if_unopened(project.store, 3)
    check()

    def change_in_bulk(session):
        stop_counting(session.connection())
        session.execute(update(Tile).values(flagged=True))
        start_counting(session.connection())

    write(change_in_bulk)
    write(lambda session: session.execute(update(Tile).values(flagged=False)))
    assert sides_seen == {1, 2, 4, 8, 16, 64}
