"""The editor's geometry, codec and undo, without a page around them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError
from scipy import ndimage
from skimage.measure import points_in_poly
from skimage.morphology import disk

from consensus.errors import DebrislabError
from consensus.runs import from_runs, to_runs
from debrislab.labeling.submitting import Runs

SIZE = {"width": 23, "height": 17}
SHAPE = (17, 23)


def covered(run_js, shape, given=None):
    body = f"const size = {SIZE}, seen = []; {shape}((index) => seen.push(index)); return seen;"
    flags = np.zeros(SHAPE, bool)
    indexes = run_js("mask/shapes", body, given)
    assert min(indexes, default=0) >= 0
    flags.flat[indexes] = True
    return flags


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, 255]), st.integers(1, 20_000)), min_size=1, max_size=8))
def test_runs_are_the_servers_and_survive_storage(run_js, pairs):
    values, lengths = zip(*pairs, strict=True)
    runs = to_runs(np.repeat(values, lengths))
    body = """const stored = JSON.parse(JSON.stringify(pack(given.runs)));
        return encode(decode(unpack(stored), new Uint8Array(given.count)));"""
    assert run_js("mask/runs", body, {"runs": runs, "count": sum(lengths)}) == runs


def test_runs_of_another_size_are_refused(run_js):
    with pytest.raises(Exception, match="5 pixels, the tile 6"):
        run_js("mask/runs", "decode([1, 5], new Uint8Array(6))")


@given(
    st.lists(st.sampled_from([0, 1, 2, 255]), min_size=6, max_size=6),
    st.integers(0, 5),
    st.lists(st.sampled_from([-1, 0, 1, 2, 3, 7, 255, 257, 0.5, 2**40, None, "1"]), max_size=3),
)
def test_damaged_runs_are_refused_just_when_the_server_refuses_them(run_js, pixels, start, inserted):
    runs = to_runs(np.uint8(pixels))
    runs[start : start + len(inserted) % 3] = inserted
    body = """const values = new Uint8Array(6).fill(9);
        try { decode(unpack(pack(given)), values); } catch {}
        return [...values];"""
    try:
        expected = from_runs(TypeAdapter(Runs).validate_python(runs), (1, 6))[0].tolist()
    except (DebrislabError, ValidationError):
        expected = [9] * 6
    assert run_js("mask/runs", body, runs) == expected


@given(st.lists(st.integers(0, 0xFFFF) | st.sampled_from([0xFF, 0x100, 0x80FF, 0x8100]), max_size=3))
def test_whatever_is_in_storage_unpacks_to_classes_or_is_refused(run_js, codes):
    runs = run_js("mask/runs", "try { return unpack(String.fromCharCode(...given)); } catch {}", codes)
    assert (runs is not None) == all(0x100 <= code < 0x8100 for code in codes)
    if runs:
        from_runs(runs, (1, sum(runs[1::2])))


@pytest.mark.parametrize("seed", range(8))
def test_a_polygon_holds_the_pixels_whose_centres_it_holds(run_js, seed):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False) + rng.random()
    corners = (11, 8) + rng.uniform(2, 16, (9, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    centres = np.argwhere(np.ones(SHAPE))[:, ::-1] + 0.5
    found = covered(run_js, "polygon(size, given.map(([x, y]) => ({x, y})))", corners.tolist())
    assert np.array_equal(found, points_in_poly(centres, corners).reshape(SHAPE))


def test_a_lasso_drawn_twice_round_has_no_hole(run_js):
    corners = [{"x": x, "y": y} for x, y in [(2, 2), (9, 2), (9, 7), (2, 7)] * 2]
    assert covered(run_js, "polygon(size, given)", corners).sum() == 35


@given(st.tuples(st.floats(0, 22.9), st.floats(0, 16.9)), st.tuples(st.floats(0, 22.9), st.floats(0, 16.9)))
def test_the_finest_brush_leaves_an_unbroken_line_from_end_to_end(run_js, start, end):
    line = covered(run_js, "sweep(size, ...given.map(([x, y]) => ({x, y})), 1)", [start, end])
    assert line[int(start[1]), int(start[0])] and line[int(end[1]), int(end[0])]
    assert ndimage.label(line, np.ones((3, 3)))[1] == 1


@given(st.integers(1, 9), st.floats(8, 9), st.floats(8, 9))
def test_a_dab_is_as_wide_as_the_brush_wherever_it_lands(run_js, diameter, x, y):
    dab = covered(run_js, f"sweep(size, given, given, {diameter})", {"x": x, "y": y})
    assert dab.any(axis=0).sum() == dab.any(axis=1).sum() == diameter


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_flood_is_one_connected_component(run_js, seed, diagonal):
    flags = np.random.default_rng(seed).random(SHAPE) < 0.55
    flags[8, 0] = True
    labels, _ = ndimage.label(flags, np.ones((3, 3)) if diagonal else None)
    shape = f"connected(size, 8 * 23, (index) => given[index], {str(diagonal).lower()})"
    assert np.array_equal(covered(run_js, shape, flags.ravel().tolist()), labels == labels[8, 0])


@pytest.mark.parametrize("margin", [0, 1, 3])
def test_a_margin_is_a_dilation(run_js, margin):
    flags = np.random.default_rng(1).random(SHAPE) < 0.02
    flags[5:11, 17:] = True
    shape = f"widened(size, only(everything(size), (index) => given[index]), {margin})"
    found = covered(run_js, shape, flags.ravel().tolist())
    assert np.array_equal(found, ndimage.binary_dilation(flags, disk(margin)))


def test_painting_spares_no_data_and_protected_pixels_and_undoes_by_steps(run_js):
    body = """
        const size = {width: 4, height: 1}, seen = [];
        const painting = new Painting(size, [0, 3, 255, 1], [1, 1, 255, 1, 0, 1, 2, 1]);
        const look = () => seen.push([...painting.values]);
        look();
        painting.paint(everything(size), 2, true); painting.commit(); look();
        painting.paint(everything(size), 0, true); painting.commit(); look();
        painting.paint(everything(size), 0); painting.commit();
        painting.paint(everything(size), 1); painting.revert();
        painting.undo(); look();
        painting.undo(); painting.undo(); look();
        painting.redo(); look();
        return seen;"""
    first, protected, erased = [1, 0, 0, 255], [1, 2, 2, 255], [0, 0, 0, 255]
    assert run_js("mask/painting mask/shapes", body) == [
        first,
        protected,
        erased,
        protected,
        first,
        protected,
    ]


def test_history_forgets_its_oldest_steps_first(run_js):
    body = """
        const history = new History("start");
        for (const letter of "abcde") history.push(letter.repeat(6_000_000));
        while (history.canUndo) history.undo();
        return [history.current[0], history.depth];"""
    assert run_js("mask/history", body) == ["c", 3]


@given(st.floats(0.1, 30), st.floats(200, 600), st.floats(100, 500))
def test_zooming_keeps_the_point_under_the_cursor(run_js, factor, x, y):
    body = """
        const viewport = new Viewport();
        viewport.resize({width: 800, height: 600});
        viewport.fit({width: 1024, height: 1024});
        const before = viewport.toTile(given);
        viewport.zoom(given.factor, given);
        return [before, viewport.toTile(given)];"""
    before, after = run_js("view/viewport", body, {"factor": factor, "x": x, "y": y})
    assert after == pytest.approx(before)


@pytest.mark.parametrize(
    ("meters", "label", "length"), [(0.08, "5 m", 62.5), (0.1, "10 m", 100), (0.002, "20 cm", 100)]
)
def test_the_scale_bar_is_a_round_distance(run_js, meters, label, length):
    bar = run_js("view/viewport", "return scaleBar(given, 120)", meters)
    assert bar == {"label": label, "length": pytest.approx(length)}


@pytest.mark.parametrize(
    ("event", "name"),
    [
        ({"key": "B", "code": "KeyB"}, "b"),  # Caps Lock
        ({"key": "и", "code": "KeyB"}, "b"),  # Russian
        ({"key": "z", "code": "KeyY", "ctrlKey": True}, "mod+z"),  # German
        ({"key": "&", "code": "Digit1"}, "1"),  # French
        ({"key": "[", "code": "Digit8", "ctrlKey": True, "altKey": True, "modifierAltGraph": True}, "["),
        ({"key": "?", "code": "Slash", "shiftKey": True}, "?"),
        ({"key": "Z", "code": "KeyZ", "metaKey": True, "shiftKey": True}, "mod+shift+z"),
        ({"key": "ArrowLeft", "code": "ArrowLeft", "altKey": True}, "alt+arrowleft"),
    ],
)
def test_keys_work_on_any_layout(run_js, event, name):
    assert run_js("ui/keys", "return keyName(new KeyboardEvent('keydown', given))", event) == name


def test_active_seconds_leave_out_breaks_and_other_tasks(run_js):
    body = """
        let now = 0;
        const clock = new ActivityClock(() => now), watch = new Stopwatch(clock, 100), seen = [];
        const after = (seconds) => { now += seconds * 1000; clock.input(); seen.push(watch.seconds); };
        after(3);
        after(600);
        clock.pause(); after(5);
        watch.stop(); after(4);
        watch.start(); after(2);
        return seen;"""
    assert run_js("sync/clock", body) == [103, 113, 113, 113, 115]
