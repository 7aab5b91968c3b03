"""The outbox on the browser's real storage, against a scripted server."""

import pytest

MODULES = "sync/outbox sync/store sync/api mask/runs"
SET_UP = """
    localStorage.clear();
    const requests = [];
    const api = {async request(method, path, {answers}) {
        requests.push(answers.map(({tile}) => tile));
        if (answers.some(({tile}) => tile === given?.bad)) throw new ApiError({message: "No."}, true);
    }};
    const open = () => new Outbox(api, new Store(localStorage, "someone"), () => {});
    const vote = (outbox, tile) => outbox.add({stage: "vote", tile}, {kind: "vote", positive: true});
"""


def test_answers_from_two_tabs_go_in_order_in_batches_and_masks_alone(run_js):
    body = """
        const tabs = [open(), open()];
        for (let tile = 0; tile < 120; tile++) vote(tabs[tile % 2], tile);
        tabs[0].add({stage: "mask", tile: 120}, {kind: "mask"}, pack([1, 4]));
        vote(tabs[1], 121);
        await open().flush();
        return [requests, localStorage.length];"""
    batches = [list(range(100)), list(range(100, 120)), [120], [121]]
    assert run_js(MODULES, SET_UP + body) == [batches, 0]


def test_one_refused_answer_does_not_take_its_batch_with_it(run_js):
    body = """
        const outbox = open();
        for (const tile of [1, 2, 3]) vote(outbox, tile);
        await outbox.flush();
        return [requests, outbox.waiting, outbox.refused.map(({tile, refusal}) => [tile, refusal])];"""
    assert run_js(MODULES, SET_UP + body, {"bad": 2}) == [[[1, 2, 3], [1], [2], [3]], [], [[2, "No."]]]


@pytest.mark.parametrize(
    ("status", "text", "final", "trouble"),
    [
        (200, "<h1>Welcome to the hotel</h1>", False, "offline"),
        (404, "<h1>Tunnel not found</h1>", False, "offline"),
        (503, '{"error": "unavailable", "message": "Busy."}', False, "offline"),
        (429, '{"error": "refused", "message": "Slow down."}', False, "offline"),
        (401, '{"error": "signed_out", "message": "Sign in."}', False, "signed_out"),
        (422, '{"error": "refused", "message": "Bad mask."}', True, None),
        (413, "Content Too Large", True, None),
    ],
)
def test_only_the_servers_own_refusal_ends_the_retries(run_js, status, text, final, trouble):
    body = """
        const real = fetch, api = new Api("/", 1);
        window.fetch = async () => new Response(given.text, {status: given.status});
        const error = await api.request("POST", "answers", {}).catch((error) => error);
        window.fetch = real;
        return [error.final, api.trouble];"""
    assert run_js(MODULES, body, {"status": status, "text": text}) == [final, trouble]
