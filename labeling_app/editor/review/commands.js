/** Everything that a lead can do at the desk: each command once, for its key, its button and the key sheet. */
/** @import {Command} from "../ui/keys.js" */
/** @import {Desk} from "./desk.js" */
import { button } from "../ui/controls.js";
import { counted, h } from "../ui/dom.js";
import { ORDERS } from "./words.js";

const ZOOM_STEP = Math.SQRT2;

/** @param {Desk} desk @returns {{commands: Record<string, Command[]>, buttons: () => HTMLElement[], undoLast: Command}} */
export function deskCommands(desk) {
  const { panes, list, shell } = desk;
  const before = shell.before.button("Before the storm");
  const command = (label, keys, run, extra) => ({ label, keys, run, ...extra });
  const order = (key, action) => command(ORDERS[action], [key], () => desk.order(action));
  const take = (place) => () => {
    const painter = desk.review?.masks[place];
    if (painter) desk.orderHere("one-mask", { people: [painter.user] });
  };

  const accept = command(ORDERS.consensus, ["a"], () => desk.accept());
  const majority = order("m", "majority");
  const takes = Array.from({ length: 9 }, (_, place) =>
    command(`Take the mask of painter ${place + 1}`, [`${place + 1}`], take(place)),
  );
  const correct = command("Correct it", ["p"], () => desk.correct());
  const sendBack = command("Send back", ["b"], () => desk.sendBack());
  const keep = order("e", "keep");
  const opinion = order("o", "opinion");
  const exclude = order("x", "exclude");
  const finish = order("f", "finish");
  const dismiss = order("d", "dismiss-flags");
  const gold = command("Gold, or not", ["shift+g"], () =>
    desk.order(desk.review?.gold && !list.ticked.size ? "not-gold" : "gold"),
  );
  const undo = order("u", "undo");
  const undoLast = command("Undo what I did last", ["mod+z"], () => desk.undoLast());
  const restore = command("Put regions back", ["r"], () => desk.resetRegions());
  const flip = command("Flip through, one at a time", [" ", "arrowright"], () => panes.flip(1));
  const sideBySide = command("Side by side", ["escape"], () => panes.sideBySide());

  const commands = {
    Settle: [
      accept,
      majority,
      ...takes,
      keep,
      correct,
      sendBack,
      opinion,
      exclude,
      finish,
      dismiss,
      gold,
      restore,
      undo,
      undoLast,
    ],
    Queue: [
      command("Next tile", ["arrowdown", "j"], () => desk.open(list.beside(1))),
      command("Previous tile", ["arrowup", "k"], () => desk.open(list.beside(-1))),
      command("Tick this tile", ["t"], () => list.tick(desk.review?.tile)),
      command("Tick all, or none", ["shift+t"], () => list.tickAll()),
    ],
    View: [
      shell.before.command,
      flip,
      command("Flip backwards", ["arrowleft"], () => panes.flip(-1)),
      sideBySide,
      command("Bare image, while held", ["h"], () => panes.setLook("overlay", false), {
        release: () => panes.setLook("overlay", true),
      }),
      command("Outlines only", ["l"], () => panes.setLook("outline")),
      command("Zoom in", ["+", "="], () => panes.move((viewport) => viewport.zoom(ZOOM_STEP)), {
        repeats: true,
      }),
      command("Zoom out", ["-"], () => panes.move((viewport) => viewport.zoom(1 / ZOOM_STEP)), {
        repeats: true,
      }),
      command("Fit the tile", ["z"], () => panes.move((viewport) => viewport.fit())),
    ],
  };

  function forTicked() {
    const untick = command("Untick", [], () => list.tickAll(false));
    const offered = [majority, opinion, exclude, finish, dismiss, undo].map((each) => button(each));
    return [
      h("h3", {}, `For ${counted(list.ticked.size, "ticked tile")}`),
      button(accept, ".primary"),
      ...offered,
      button(gold, "", ORDERS.gold),
      button(untick, ".quiet"),
      before,
    ];
  }

  function forOne() {
    const { masks, state, flags, settled, decisions, gold: isGold } = desk.review;
    const painted = masks.length > 0;
    const decided = settled || state === "excluded" || Boolean(desk.review.earlier);
    return [
      (desk.edit.changed || !settled) &&
        button(accept, ".primary", desk.edit.changed ? "Accept with these regions" : accept.label),
      desk.review.earlier && button(keep),
      desk.edit.changed && button(restore),
      painted && button(majority),
      painted &&
        h(
          "div.takes",
          {},
          h("span", {}, "Take the mask of"),
          ...takes.slice(0, masks.length).map(takeButton),
        ),
      button(correct),
      h("div.pair", {}, painted && !decided && button(sendBack), state !== "excluded" && button(exclude)),
      !decided && button(["voting", "painting"].includes(state) ? finish : opinion),
      flags.length > 0 && button(dismiss),
      settled && button(gold, "", isGold ? "Stop using as gold" : ORDERS.gold),
      decisions.some(({ undone_by }) => !undone_by) && button(undo),
      h("div.pair", {}, button(flip, ".quiet", "Flip"), button(sideBySide, ".quiet", "All")),
      before,
    ].filter(Boolean);
  }

  const takeButton = ({ label, keys, run }) =>
    h("button", { type: "button", onclick: run, "aria-label": label }, keys[0]);
  return { commands, undoLast, buttons: () => (list.ticked.size ? forTicked() : forOne()) };
}
