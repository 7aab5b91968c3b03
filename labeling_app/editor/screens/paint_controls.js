/** The tool bar, panel and keys around a painter. */
/** @import {Command} from "../ui/keys.js" */
/** @import {Painter} from "./painter.js" */
import { EMPTY } from "../mask/runs.js";
import { TOOLS } from "../tools/catalogue.js";
import { button, definition, iconButton, keycap, pressedWhen, slider } from "../ui/controls.js";
import { forDevice } from "../ui/device.js";
import { h, setText } from "../ui/dom.js";
import { viewControls } from "../ui/view_controls.js";
import { PRACTICE_NOTICE } from "./practice.js";
import { chooseTool } from "./tool_choice.js";

const NO_DEBRIS = {
  value: EMPTY,
  key: "none",
  name: "No debris",
  definition: "Empties what it touches.",
  colour: [128, 128, 128],
};
const TOOL_SLIDERS = ["size", "reach", "tolerance", "coarseness", "margin"];

/** @param {Painter} painter @param {string} submitLabel */
function paintCommands(painter, submitLabel) {
  const { settings } = painter.shell;
  const toggle = (label, key, name) => ({ label, keys: [key], run: () => settings.toggle(name) });
  const step = (label, key, names, by) => ({
    label,
    keys: [key],
    repeats: true,
    run: () => {
      const name = names.find(
        (each) => each === "opacity" || TOOLS[settings.values.tool].options.includes(each),
      );
      if (name) settings.step(name, by);
    },
  });
  const sizes = ["size", "reach", "coarseness"];
  return {
    submit: { label: submitLabel, keys: ["enter"], run: () => painter.confirm() },
    accept: {
      label: "Accept the pre-label",
      keys: ["a"],
      run: () => painter.showsPrelabel && painter.submit(),
    },
    clear: {
      label: "Clear the mask",
      keys: ["delete", "d"],
      run: () => painter.clear(),
    },
    startOver: { label: "Start over", keys: ["shift+delete", "shift+d"], run: () => painter.startOver() },
    undo: { label: "Undo", keys: ["mod+z"], repeats: true, run: () => painter.undo() },
    redo: { label: "Redo", keys: ["mod+shift+z", "mod+y"], repeats: true, run: () => painter.redo() },
    cancel: { label: "Drop a half-drawn shape", keys: ["escape"], run: () => painter.cancel() },
    protect: toggle("Protect what is painted", "q", "protect"),
    unlike: toggle("Take all but that colour", "n", "unlike"),
    adjustments: [
      step("Smaller", "[", sizes, -1),
      step("Larger", "]", sizes, 1),
      step("Less tolerant", ",", ["tolerance"], -1),
      step("More tolerant", ".", ["tolerance"], 1),
      step("Narrower margin", "<", ["margin"], -1),
      step("Wider margin", ">", ["margin"], 1),
    ],
    overlay: toggle("Show the mask", "o", "overlay"),
    outline: toggle("Outlines only", "t", "outline"),
    looking: [
      {
        label: "Bare image, while held",
        keys: ["v"],
        run: () => painter.view.element.classList.add("bare"),
        release: () => painter.view.element.classList.remove("bare"),
      },
      step("Fainter mask", ";", ["opacity"], -1),
      step("Stronger mask", "'", ["opacity"], 1),
      {
        label: "Drag to pan, while held",
        keys: [" "],
        run: () => (painter.panning = true),
        release: () => (painter.panning = false),
      },
    ],
  };
}

/** Where the mask on screen came from. @param {Painter} painter */
function describeOrigin({ task, showsPrelabel }) {
  if (task.stage === "correction") return task.draft ? "Your earlier draft" : "Started from the consensus";
  if (task.answer) return "Revising your submitted mask";
  if (!task.prelabel) return task.why_blank ?? "";
  return showsPrelabel ? "" : "Started from a pre-label";
}

/** @param {Painter} painter */
function toolBar(painter) {
  const { settings } = painter.shell;
  const commands = Object.entries(TOOLS).map(([tool, { name, key }]) => ({
    label: name,
    keys: [key],
    run: () => chooseTool(painter, tool),
  }));
  const buttons = Object.keys(TOOLS).map((tool, i) => {
    const element = iconButton(commands[i], tool);
    element.dataset.tool = tool;
    return pressedWhen(settings, element, () => settings.values.tool === tool);
  });
  return { commands, element: h("div.tools", { role: "toolbar", "aria-label": "Tools" }, ...buttons) };
}

/** @param {Painter} painter */
function classPicker({ shell: { settings, classes } }) {
  const choices = [...classes, NO_DEBRIS];
  const commands = choices.map(({ name, value }) => ({
    label: name,
    keys: value === EMPTY ? ["0", "3"] : [String(value)],
    // Whoever picks a class wants to paint it.
    run: () =>
      settings.set({ value, ...(settings.values.tool === "eraser" && value !== EMPTY && { tool: "brush" }) }),
  }));
  const buttons = choices.map((choice, i) => {
    const element = h(
      "button.class",
      { type: "button", onclick: commands[i].run },
      ...definition(choice),
      keycap(commands[i].keys[0]),
    );
    return pressedWhen(settings, element, () => settings.values.value === choice.value);
  });
  return { commands, element: h("div.classes", { role: "group", "aria-label": "Classes" }, ...buttons) };
}

/** The chosen tool's name, hint and options. @param {Painter} painter @param {HTMLElement} unlike */
function toolOptions({ shell: { settings } }, unlike) {
  const [title, hint] = [h("h3"), h("p.muted.hint")];
  const options = {
    unlike,
    ...Object.fromEntries(TOOL_SLIDERS.map((name) => [name, slider(settings, name)])),
  };
  settings.watch(({ tool }) => {
    setText(title, TOOLS[tool].name);
    setText(hint, forDevice(TOOLS[tool].hint, TOOLS[tool].touchHint));
    for (const [name, element] of Object.entries(options))
      element.hidden = !TOOLS[tool].options.includes(name);
  });
  return h("div.options", {}, title, hint, ...Object.values(options));
}

/**
 * @param {Painter} painter @param {string} submitLabel
 * @param {{commands: Command[], buttons: HTMLElement | null}} leaving The ways to leave a tile without submitting.
 * @returns {{parts: HTMLElement[], commands: Record<string, Command[]>}}
 */
export function paintControls(painter, submitLabel, leaving) {
  const { settings } = painter.shell;
  const act = paintCommands(painter, submitLabel);
  const [tools, classes, view] = [
    toolBar(painter),
    classPicker(painter),
    viewControls(painter.view, painter.shell),
  ];
  const on = (element, name) => pressedWhen(settings, element, () => settings.values[name]);

  const [name, saying, comment] = [h("span.chip"), h("span.chip.saying", { role: "status" }), h("p.comment")];
  const origin = h("span.chip");
  const noClick = h("p.hint.no-click", { role: "status" });
  const hiddenMask = h("span.chip.strong", {}, "Mask hidden", keycap(act.overlay.keys[0]));
  const prelabelButtons = [button(act.accept, ".quiet", "Accept"), button(act.clear, ".quiet", "Clear")];
  const prelabel = h("div.bar.prelabel", {}, h("b", {}, "Pre-label from the model"), ...prelabelButtons);
  const practice = h("span.chip.strong", {}, PRACTICE_NOTICE);
  const shapeButtons = [button(act.submit, ".quiet", "Finish"), button(act.cancel, ".quiet", "Cancel")];
  const shape = h("div.bar.for-fingers", {}, ...shapeButtons);
  const [undo, redo] = [iconButton(act.undo, "undo"), iconButton(act.redo, "redo")];
  const submit = button({ ...act.submit, run: () => painter.submit() }, ".primary.submit");
  const maskButtons = [
    on(iconButton(act.overlay, "eye"), "overlay"),
    on(iconButton(act.outline, "outline"), "outline"),
  ];

  painter.onChange = () => {
    const { task, painting } = painter;
    if (!task) return;
    setText(name, task.name);
    setText(saying, painter.saying);
    setText(comment, task.comment ? `A lead sent this back: ${task.comment}` : "");
    setText(noClick, painter.offer.lack ?? "Smart click is ready for this tile.");
    noClick.hidden = !settings.values.standsIn;
    tools.element.firstChild.classList.toggle("lacking", !painter.offer.grid);
    practice.hidden = !task.practice;
    shape.hidden = !painter.tool?.isHalfDone;
    setText(origin, describeOrigin(painter));
    prelabel.hidden = !painter.showsPrelabel;
    hiddenMask.hidden = settings.values.overlay;
    undo.disabled = !painting.history.canUndo && shape.hidden;
    redo.disabled = !painting.history.canRedo;
  };

  const stage = h(
    "div.stage",
    {},
    painter.view.element,
    h("div.corner.top-left", {}, prelabel, name, practice, origin, hiddenMask, saying, shape),
    h(
      "div.corner.top-right",
      {},
      h("div.bar", {}, undo, redo, iconButton(act.startOver, "restart"), iconButton(act.clear, "clear")),
    ),
    h(
      "div.corner.bottom-right",
      {},
      h("div.bar", {}, ...maskButtons, view.neighboursButton, ...view.adjustButton),
      view.zoomBar,
    ),
  );
  const general = h(
    "div.general",
    {},
    on(button(act.protect, ".switch"), "protect"),
    slider(settings, "opacity"),
  );
  const options = toolOptions(painter, on(button(act.unlike, ".switch"), "unlike"));
  options.append(noClick);
  const panel = h(
    "aside.panel",
    {},
    h("div.scrolling", {}, comment, classes.element, general, options),
    h("footer", {}, submit, leaving.buttons),
  );
  return {
    parts: [tools.element, stage, panel],
    commands: {
      Tools: [...tools.commands, ...act.adjustments, act.unlike],
      Classes: [...classes.commands, act.protect],
      Mask: [
        act.submit,
        act.accept,
        act.clear,
        act.startOver,
        act.undo,
        act.redo,
        act.cancel,
        ...leaving.commands,
      ],
      View: [act.overlay, act.outline, ...act.looking, ...view.commands],
    },
  };
}
