"""The outbox and the drafts on the browser's real storage, against a scripted server."""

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


def scripted(run_js, reply, steps):
    """`reply` is JavaScript that sees a request's `path` and `sent`, and may return a refusal."""
    body = f"""
        localStorage.clear();
        const real = fetch, taken = [], refuse = (status, reply) => Response.json(reply, {{status}});
        let script = (path, sent) => {{ {reply} }};
        window.fetch = async (path, {{body}}) => {{
            const sent = JSON.parse(body), refusal = script(path, sent);
            if (!refusal && sent.answers) taken.push(...sent.answers.map(({{kind, tile}}) => kind + tile));
            if (!refusal && sent.runs) taken.push(sent.runs);
            return refusal ?? Response.json({{tasks: [], version: sent.version + 1}});
        }};
        const saver = new Saver(new Api("/", 1), new Store(localStorage, "someone"));
        const {{outbox, drafts}} = saver;
        saver.changed = () => {{}};
        const task = (tile, stage = "mask") =>
            ({{stage, tile, ticket: "abc.1", blank: [0, 4], draft_version: 0, based_on: {{revisions: []}}}});
        try {{ {steps} }} finally {{ window.fetch = real; }}"""
    return run_js(f"{MODULES} sync/saver", body)


def test_an_answer_that_a_firewall_dislikes_holds_up_only_its_own_tile(run_js):
    reply = (
        """if (sent.answers?.some(({note}) => note) || path.endsWith("drafts/8")) return refuse(403, {});"""
    )
    steps = """
        outbox.add(task(1, "vote"), {kind: "flag", note: "<script>"});
        for (const tile of [1, 2]) outbox.add(task(tile, "vote"), {kind: "vote"});
        for (const tile of [8, 9]) drafts.open(task(tile)).save(pack([1, 4]), 1);
        await saver.sendNow();
        const meanwhile = [[...taken], saver.state];
        script = () => {};
        saver.tryAgain();
        await saver.sendNow();
        return [meanwhile, [taken.slice(2), saver.state]];"""
    assert scripted(run_js, reply, steps) == [
        [["vote2", [1, 4]], "blocked"],
        [["flag1", "vote1", [1, 4]], "saved"],
    ]


def test_a_dead_tunnel_is_not_blamed_on_an_answer(run_js):
    steps = """
        for (const tile of [1, 2, 3]) outbox.add(task(tile), {kind: "mask"}, pack([1, 4]));
        await saver.sendNow();
        return [saver.state, outbox.waiting.length, outbox.stuck, window.asked];"""
    reply = "window.asked = (window.asked ?? 0) + 1; return refuse(404, {});"
    assert scripted(run_js, reply, steps) == ["offline", 3, [], 2]


def test_a_refused_mask_outlasts_a_skip_and_can_be_sent_again(run_js):
    steps = """
        outbox.add(task(1), {kind: "mask"}, pack([2, 4]));
        await saver.sendNow();
        outbox.add(task(1), {kind: "skip"});
        await saver.sendNow();
        script = () => {};
        saver.tryAgain();
        await saver.sendNow();
        return [taken, saver.state];"""
    assert scripted(run_js, 'return refuse(403, {error: "refused"});', steps) == [["mask1"], "saved"]


def test_a_refused_mask_does_not_replace_the_strokes_added_to_it(run_js):
    steps = """
        drafts.open(outbox.add(task(1), {kind: "mask"}, pack([1, 1, 0, 3]))).save(pack([1, 3, 0, 1]), 1);
        await saver.sendNow();
        return unpack(drafts.open(task(1)).record.packed);"""
    assert scripted(run_js, 'if (sent.answers) return refuse(422, {error: "refused"});', steps) == [
        1,
        3,
        0,
        1,
    ]


def test_strokes_never_go_onto_other_pixels(run_js):
    steps = """
        drafts.open(task(1)).save(pack([2, 4]), 1);
        return unpack(drafts.open({...task(1), ticket: "def.1"}).record.packed);"""
    assert scripted(run_js, "", steps) == [0, 4]


def test_no_mask_is_begun_on_a_claim_that_has_lapsed(run_js):
    body = """
        let offer = 1;
        const api = {claim: async (stage, count) =>
            ({tasks: count ? [{tile: offer, bitmap: true}] : [], unwanted: []})};
        const session = {api, outbox: {waiting: []}, prepare() {}};
        const queue = new TaskQueue(session, "mask"), now = Date.now, seen = [];
        for (const minutes of [0, 20, 50]) {
            Date.now = () => now() + minutes * 60_000;
            queue.start(1, 0);
            while (queue.asking) await new Promise(setTimeout);
            seen.push(queue.front[0].tile);
            offer++;
        }
        Date.now = now;
        return seen;"""
    assert run_js("sync/queue", body) == [1, 1, 3]


@pytest.mark.parametrize(
    ("status", "text", "final", "trouble"),
    [
        (200, "<h1>Welcome to the hotel</h1>", False, "offline"),
        (404, "<h1>Tunnel not found</h1>", False, "offline"),
        (503, '{"error": "unavailable", "message": "Busy."}', False, "unavailable"),
        (429, "<h1>Slow down</h1>", False, "too_many"),
        (403, '{"error": "Blocked by the gateway"}', False, "offline"),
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
